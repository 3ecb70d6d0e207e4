// The program's calls, through the runtime API.
#include "../common.cuh"
#include "gpu.h"

static __global__ void add_indices(uint32_t *words)
{
    unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
    words[index] += index;
}

void gpu_start()
{
    CHECK(cudaSetDevice(0));
}

void *gpu_allocate(size_t bytes)
{
    void *block = nullptr;
    CHECK(cudaMalloc(&block, bytes));
    return block;
}

void *gpu_allocate_pitched(size_t row_bytes, size_t rows)
{
    void *block = nullptr;
    size_t pitch = 0;
    CHECK(cudaMallocPitch(&block, &pitch, row_bytes, rows));
    return block;
}

void *gpu_allocate_pinned(size_t bytes)
{
    void *block = nullptr;
    CHECK(cudaMallocHost(&block, bytes));
    return block;
}

void gpu_free(void *block)
{
    CHECK(cudaFree(block));
}

void gpu_free_pinned(void *block)
{
    CHECK(cudaFreeHost(block));
}

void gpu_copy(void *target, const void *source, size_t bytes)
{
    CHECK(cudaMemcpy(target, source, bytes, cudaMemcpyDefault));
}

void gpu_add_indices(void *words, unsigned count)
{
    add_indices<<<count / GPU_THREADS_PER_BLOCK, GPU_THREADS_PER_BLOCK>>>(
        static_cast<uint32_t *>(words));
    CHECK(cudaGetLastError());
}
