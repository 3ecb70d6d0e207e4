/* What the program asks of CUDA, through either of its APIs. A call that fails ends the program. */
#ifndef FOUR_WAYS_GPU_H
#define FOUR_WAYS_GPU_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#define GPU_THREADS_PER_BLOCK 256

void gpu_start(void);
void *gpu_allocate(size_t bytes);
void *gpu_allocate_pitched(size_t row_bytes, size_t rows);
void *gpu_allocate_pinned(size_t bytes);
void gpu_free(void *block);
void gpu_free_pinned(void *block);
void gpu_copy(void *target, const void *source, size_t bytes);
/* Adds its index to each 32-bit word. The count is a multiple of GPU_THREADS_PER_BLOCK. */
void gpu_add_indices(void *words, unsigned count);

#ifdef __cplusplus
}
#endif

#endif
