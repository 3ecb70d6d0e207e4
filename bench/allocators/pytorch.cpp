// PyTorch's caching allocator with its default settings, below tensors and Python.
#include "allocator.h"
#include "guarded.hpp"

#include <c10/cuda/CUDACachingAllocator.h>
#include <c10/cuda/CUDAFunctions.h>
#include <c10/cuda/CUDAStream.h>

// PyTorch's larger library, which is not loaded, would call this. No header declares it.
namespace c10::cuda::_internal
{
void setHasPrimaryContext(bool (*has_primary_context)(DeviceIndex));
} // namespace c10::cuda::_internal

namespace
{

namespace caching = c10::cuda::CUDACachingAllocator;

const char *open_cache()
{
    c10::cuda::_internal::setHasPrimaryContext([](c10::DeviceIndex) { return true; });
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

// As Tensor.record_stream does, before the tensor dies.
const char *release_away(void *block, cudaStream_t /*home*/, cudaStream_t stream)
{
    return guarded([=] {
        const c10::DataPtr owner(block, block, caching::get()->raw_deleter(), {c10::kCUDA, 0});
        caching::recordStream(owner, c10::cuda::getStreamFromExternal(stream, 0));
    });
}

const char *close_cache()
{
    return guarded([] { caching::emptyCache(); });
}

} // namespace

const allocator bench_allocator = {open_cache,  allocate, release,
                                   close_cache, nullptr,  release_away};
