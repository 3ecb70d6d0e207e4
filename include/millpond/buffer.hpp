// An array in device memory that frees itself, in C++11. It needs none of CUDA's headers.
#ifndef MILLPOND_BUFFER_HPP
#define MILLPOND_BUFFER_HPP

#include "detail/throwing.hpp"

#include <utility>

namespace millpond
{

// The one owner of a block. Its elements are never initialised, constructed or destroyed.
template <typename T>
class device_buffer
{
public:
    using value_type = T;

    device_buffer() noexcept = default;

    // Allocates on `stream`, and will free on it, so the stream must outlive the block. It may be
    // MILLPOND_ANY_STREAM. Throws millpond::out_of_memory or millpond::error.
    device_buffer(std::size_t count, detail::stream_argument stream)
        : data_(detail::allocate_array<T>(count, stream.handle)), size_(count),
          stream_(stream.handle)
    {
    }

    device_buffer(device_buffer &&other) noexcept
    {
        exchange_with(other);
    }

    // Frees the old block on its own stream. The new one brings its stream with it.
    device_buffer &operator=(device_buffer &&other) noexcept
    {
        device_buffer taken(std::move(other));
        exchange_with(taken);
        return *this;
    }

    device_buffer(const device_buffer &) = delete;
    device_buffer &operator=(const device_buffer &) = delete;

    ~device_buffer()
    {
        reset();
    }

    // Null if the buffer is empty.
    T *data() noexcept
    {
        return data_;
    }

    const T *data() const noexcept
    {
        return data_;
    }

    // In elements.
    std::size_t size() const noexcept
    {
        return size_;
    }

    bool empty() const noexcept
    {
        return size_ == 0;
    }

    // Frees the block now, on the stream that allocated it.
    void reset() noexcept
    {
        free_on(stream_.get());
    }

    // Frees it on another stream, where its last work is queued.
    void reset(detail::stream_argument stream) noexcept
    {
        free_on(stream.handle);
    }

private:
    void exchange_with(device_buffer &other) noexcept
    {
        std::swap(data_, other.data_);
        std::swap(size_, other.size_);
        std::swap(stream_, other.stream_);
    }

    void free_on(millpond_stream stream) noexcept
    {
        if (data_)
            detail::release(data_, stream);
        data_ = nullptr;
        size_ = 0;
    }

    T *data_ = nullptr;
    std::size_t size_ = 0;
    detail::kept_stream stream_;
};

} // namespace millpond

#endif
