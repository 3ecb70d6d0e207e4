// PyTorch's caching allocator with its default settings, below tensors and Python.
#include "allocator.h"
#include "guarded.hpp"

#include <c10/cuda/CUDACachingAllocator.h>
#include <c10/cuda/CUDAFunctions.h>

namespace
{

namespace caching = c10::cuda::CUDACachingAllocator;

const char *open_cache()
{
    return guarded([] { caching::init(c10::cuda::device_count_ensure_non_zero()); });
}

const char *allocate(void **block, size_t bytes, cudaStream_t stream)
{
    return guarded([=] { *block = caching::raw_alloc_with_stream(bytes, stream); });
}

const char *release(void *block, size_t /*bytes*/, cudaStream_t /*stream*/)
{
    return guarded([=] { caching::raw_delete(block); });
}

const char *close_cache()
{
    return guarded([] { caching::emptyCache(); });
}

} // namespace

const allocator bench_allocator = {open_cache, allocate, release, close_cache, nullptr};
