// CUB's caching allocator with power-of-two bins, no largest bin and no cap on what it keeps.
// Its defaults would send every block above 2 MiB to cudaMalloc.
#include "allocator.h"
#include "runtime.h"

#include <cub/util_allocator.cuh>
#include <optional>

namespace
{

constexpr unsigned bin_growth = 2;
constexpr unsigned smallest_bin = 8;

std::optional<cub::CachingDeviceAllocator> cache;
cudaEvent_t last_use;

const char *open_cache()
{
    cache.emplace(bin_growth, smallest_bin);
    return cause(cudaEventCreateWithFlags(&last_use, cudaEventDisableTiming));
}

const char *allocate(void **block, size_t bytes, cudaStream_t stream)
{
    return cause(cache->DeviceAllocate(block, bytes, stream));
}

const char *release(void *block, size_t /*bytes*/, cudaStream_t /*stream*/)
{
    return cause(cache->DeviceFree(block));
}

// CUB gives a freed block to its own stream at once, so that must first wait for the other.
const char *release_away(void *block, cudaStream_t home, cudaStream_t stream)
{
    cudaError_t error = cudaEventRecord(last_use, stream);
    if (error == cudaSuccess)
        error = cudaStreamWaitEvent(home, last_use, 0);
    return cause(error == cudaSuccess ? cache->DeviceFree(block) : error);
}

const char *close_cache()
{
    const char *failure = cause(cache->FreeAllCached());
    cache.reset();
    cudaEventDestroy(last_use);
    return failure;
}

} // namespace

const allocator bench_allocator = {open_cache,  allocate, release,
                                   close_cache, nullptr,  release_away};
