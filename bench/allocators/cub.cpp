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

const char *open_cache()
{
    cache.emplace(bin_growth, smallest_bin);
    return nullptr;
}

const char *allocate(void **block, size_t bytes, cudaStream_t stream)
{
    return cause(cache->DeviceAllocate(block, bytes, stream));
}

const char *release(void *block, size_t /*bytes*/, cudaStream_t /*stream*/)
{
    return cause(cache->DeviceFree(block));
}

const char *close_cache()
{
    const char *failure = cause(cache->FreeAllCached());
    cache.reset();
    return failure;
}

} // namespace

const allocator bench_allocator = {open_cache, allocate, release, close_cache, nullptr};
