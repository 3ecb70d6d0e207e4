/* For the allocators that report through the CUDA runtime's error codes. */
#ifndef MILLPOND_BENCH_RUNTIME_H
#define MILLPOND_BENCH_RUNTIME_H

#include <cuda_runtime_api.h>

static inline const char *cause(cudaError_t error)
{
    if (error == cudaSuccess)
        return NULL;
    /* Left in place, the error would be blamed on the next allocator that looks for one. */
    cudaGetLastError();
    return cudaGetErrorString(error);
}

#endif
