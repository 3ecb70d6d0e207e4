// What RMM's pool and arena share. Each starts with half of the free memory, as RMM's guide
// advises, so neither goes to the driver while it is timed.
#ifndef MILLPOND_BENCH_RMM_HPP
#define MILLPOND_BENCH_RMM_HPP

#include "allocator.h"
#include "guarded.hpp"

#include <optional>
#include <rmm/aligned.hpp>
#include <rmm/cuda_device.hpp>
#include <rmm/mr/cuda_memory_resource.hpp>

template <typename Resource>
class rmm_allocator
{
public:
    static constexpr allocator calls()
    {
        return {open, allocate, release, close, nullptr, nullptr};
    }

private:
    static inline std::optional<Resource> resource;

    static const char *open()
    {
        return guarded([] {
            resource.emplace(rmm::mr::cuda_memory_resource{},
                             rmm::percent_of_free_device_memory(50));
        });
    }

    static const char *allocate(void **block, size_t bytes, cudaStream_t stream)
    {
        return guarded([=] {
            *block =
                resource->allocate(cuda::stream_ref{stream}, bytes, rmm::CUDA_ALLOCATION_ALIGNMENT);
        });
    }

    static const char *release(void *block, size_t bytes, cudaStream_t stream)
    {
        resource->deallocate(cuda::stream_ref{stream}, block, bytes,
                             rmm::CUDA_ALLOCATION_ALIGNMENT);
        return nullptr;
    }

    static const char *close()
    {
        resource.reset();
        return nullptr;
    }
};

#endif
