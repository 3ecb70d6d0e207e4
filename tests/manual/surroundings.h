/* What the manual's examples take for granted. */
#include <millpond.h>

#include <inttypes.h>
#include <stdio.h>

extern millpond_stream stream, decode, detect;
extern void *block, *base, *frame, *image, *scratch;
extern size_t bytes, offset, image_pitch, frame_pitch, row_bytes, rows;
extern int *pinned_result;
extern struct ipc_handle {
    char bytes[64];
} handle;

int cudaIpcGetMemHandle(struct ipc_handle *made, void *pointer);
int cudaFree(void *pointer);
void launch_kernel(int *result, void *memory, millpond_stream on);
void use(int result);
