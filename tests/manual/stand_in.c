/* Stands in for every program that the manual's commands start, whatever its arguments. */
#include "driver/driver.h"

#include <stdbool.h>

#define FRAME_BYTES ((size_t)8 << 20)
#define FRAME_COUNT 3

static bool start_cuda(void)
{
    CUcontext context = NULL;
    return mp_driver_open(NULL) == MILLPOND_OK && mp_cuda.primary_retain(&context, 0) == 0 &&
           mp_cuda.context_push(context) == 0;
}

int main(void)
{
    if (!start_cuda())
        return 1;
    for (int i = 0; i < FRAME_COUNT; i++) {
        CUdeviceptr frame = 0;
        if (mp_cuda.mem_alloc(&frame, FRAME_BYTES) != 0 || mp_cuda.mem_free(frame) != 0)
            return 1;
    }
    return 0;
}
