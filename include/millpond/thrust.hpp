// Millpond for Thrust: the scratch space of its algorithms, and its vectors.
#ifndef MILLPOND_THRUST_HPP
#define MILLPOND_THRUST_HPP

#include "detail/throwing.hpp"

#include <thrust/device_ptr.h>
#include <thrust/device_reference.h>

#include <type_traits>

namespace millpond
{

// For `thrust::cuda::par(allocator).on(stream)` and `thrust::device_vector<T,
// thrust_allocator<T>>`.
template <typename T = char>
class thrust_allocator
{
public:
    using value_type = T;
    using pointer = thrust::device_ptr<T>;
    using const_pointer = thrust::device_ptr<const T>;
    using reference = thrust::device_reference<T>;
    using const_reference = thrust::device_reference<const T>;
    using size_type = std::size_t;
    using difference_type = std::ptrdiff_t;

    // A block that changes vectors takes its stream along.
    using propagate_on_container_move_assignment = std::true_type;
    using propagate_on_container_swap = std::true_type;

    template <typename U>
    struct rebind {
        using other = thrust_allocator<U>;
    };

    // Uses MILLPOND_ANY_STREAM, so it is as safe as cudaMalloc and cudaFree.
    thrust_allocator() noexcept = default;

    // Allocates and frees on `stream`, which must outlive the blocks. Their work must be queued on
    // it, or ordered with it. A vector fills and copies itself on the default stream, so do not
    // bind a vector to a stream that does not synchronise with that one.
    explicit thrust_allocator(detail::stream_argument stream) noexcept : stream_(stream.handle)
    {
    }

    template <typename U>
    thrust_allocator(const thrust_allocator<U> &other) noexcept : stream_(other.stream_)
    {
    }

    // Throws millpond::out_of_memory or millpond::error.
    pointer allocate(size_type count) const
    {
        return pointer(detail::allocate_array<T>(count, stream_.get()));
    }

    void deallocate(pointer block, size_type /*count*/) const noexcept
    {
        detail::release(block.get(), stream_.get());
    }

    template <typename U>
    bool operator==(const thrust_allocator<U> &other) const noexcept
    {
        return stream_.get() == other.stream_.get();
    }

    template <typename U>
    bool operator!=(const thrust_allocator<U> &other) const noexcept
    {
        return !(*this == other);
    }

private:
    template <typename U>
    friend class thrust_allocator;

    detail::kept_stream stream_;
};

} // namespace millpond

#endif
