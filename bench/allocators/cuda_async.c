/* cudaMallocAsync on the device's default pool. */
#include "allocator.h"
#include "runtime.h"

static cudaMemPool_t pool;

static const char *open_pool(void)
{
    /* At its default of zero, the pool returns its memory at every synchronisation. */
    uint64_t threshold = UINT64_MAX;
    cudaError_t error = cudaDeviceGetDefaultMemPool(&pool, 0);
    if (error != cudaSuccess)
        return cause(error);
    return cause(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &threshold));
}

static const char *allocate(void **block, size_t bytes, cudaStream_t stream)
{
    return cause(cudaMallocAsync(block, bytes, stream));
}

static const char *release(void *block, size_t bytes, cudaStream_t stream)
{
    (void)bytes;
    return cause(cudaFreeAsync(block, stream));
}

static const char *close_pool(void)
{
    return cause(cudaMemPoolTrimTo(pool, 0));
}

const struct allocator bench_allocator = {open_pool, allocate, release, close_pool, NULL, NULL};
