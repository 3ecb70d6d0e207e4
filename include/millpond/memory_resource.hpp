// Millpond as a memory resource of CCCL 3.0 and later, and so of RMM. It needs C++17, as they do.
#ifndef MILLPOND_MEMORY_RESOURCE_HPP
#define MILLPOND_MEMORY_RESOURCE_HPP

#include "detail/throwing.hpp"

#include <cuda/memory_resource>
#include <cuda/stream_ref>

// Defining it here would be too late for a file that has included CCCL's header already.
#if CCCL_VERSION < 3001000 && !defined(LIBCUDACXX_ENABLE_EXPERIMENTAL_MEMORY_RESOURCE)
#error "This CCCL has memory resources only with -DLIBCUDACXX_ENABLE_EXPERIMENTAL_MEMORY_RESOURCE"
#endif

namespace millpond
{

// Stream 0 means what it does in the file that makes the resource, so each meaning has a class.
#if defined(CUDA_API_PER_THREAD_DEFAULT_STREAM)
inline namespace per_thread_default_stream
#else
inline namespace legacy_default_stream
#endif
{

// It has no state: any one frees what another has allocated. A call with a stream works on that
// stream's device, and one without is MILLPOND_ANY_STREAM's. Allocation throws
// millpond::out_of_memory, or millpond::error for an alignment above 512 and for other failures.
//
// NOLINTBEGIN(readability-convert-member-functions-to-static): CCCL takes pointers to members.
class device_memory_resource
{
public:
    void *allocate(::cuda::stream_ref stream, std::size_t bytes,
                   std::size_t alignment = detail::block_alignment)
    {
        return allocate_aligned(bytes, alignment, handle_of(stream));
    }

    void deallocate(::cuda::stream_ref stream, void *block, std::size_t /*bytes*/,
                    std::size_t /*alignment*/ = detail::block_alignment) noexcept
    {
        detail::release(block, handle_of(stream));
    }

    void *allocate_sync(std::size_t bytes, std::size_t alignment = detail::block_alignment)
    {
        return allocate_aligned(bytes, alignment, MILLPOND_ANY_STREAM);
    }

    void deallocate_sync(void *block, std::size_t /*bytes*/,
                         std::size_t /*alignment*/ = detail::block_alignment) noexcept
    {
        detail::release(block, MILLPOND_ANY_STREAM);
    }

    // The same four, as CCCL 3.0 names them.
    void *allocate_async(std::size_t bytes, std::size_t alignment, ::cuda::stream_ref stream)
    {
        return allocate(stream, bytes, alignment);
    }

    void deallocate_async(void *block, std::size_t bytes, std::size_t alignment,
                          ::cuda::stream_ref stream) noexcept
    {
        deallocate(stream, block, bytes, alignment);
    }

    void *allocate(std::size_t bytes, std::size_t alignment = detail::block_alignment)
    {
        return allocate_sync(bytes, alignment);
    }

    void deallocate(void *block, std::size_t bytes,
                    std::size_t alignment = detail::block_alignment) noexcept
    {
        deallocate_sync(block, bytes, alignment);
    }

    bool operator==(const device_memory_resource & /*other*/) const noexcept
    {
        return true;
    }

    bool operator!=(const device_memory_resource & /*other*/) const noexcept
    {
        return false;
    }

    friend constexpr void get_property(const device_memory_resource & /*resource*/,
                                       ::cuda::mr::device_accessible /*property*/) noexcept
    {
    }

#if CCCL_VERSION >= 3002000
    // What CCCL's containers assume when they are given no properties.
    using default_queries = ::cuda::mr::properties_list<::cuda::mr::device_accessible>;
#endif

private:
    static millpond_stream handle_of(::cuda::stream_ref stream) noexcept
    {
        return detail::stream_argument(stream.get()).handle;
    }

    static void *allocate_aligned(std::size_t bytes, std::size_t alignment, millpond_stream stream)
    {
        if (alignment == 0 || detail::block_alignment % alignment != 0)
            throw error(MILLPOND_ERROR_INVALID_VALUE,
                        "the alignment must be a power of two, and at most 512");
        return detail::allocate_or_throw(bytes, stream);
    }
};
// NOLINTEND(readability-convert-member-functions-to-static)

} // namespace
} // namespace millpond

#endif
