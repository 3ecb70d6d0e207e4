// What the C++ adapters share: calls and streams that mean the same in every source file.
//
// Under CUDA_API_PER_THREAD_DEFAULT_STREAM, millpond.h redefines the calls that take a stream. The
// linker keeps one copy of an inline function, so one that used those would give one file's meaning
// of stream 0 to the whole program. Here stream 0 is resolved where the user passes it, by a type
// whose name depends on the setting. That cannot reach through a forwarding template such as
// std::make_unique, whose one copy resolves it for every file: there the user must name the stream.
#ifndef MILLPOND_DETAIL_CALLS_HPP
#define MILLPOND_DETAIL_CALLS_HPP

#include "../../millpond.h"

#include <atomic>
#include <cstddef>
#include <cstdint>

#pragma push_macro("millpond_malloc")
#pragma push_macro("millpond_malloc_pitch")
#pragma push_macro("millpond_free")
#pragma push_macro("millpond_host_free")
#undef millpond_malloc
#undef millpond_malloc_pitch
#undef millpond_free
#undef millpond_host_free

namespace millpond
{
namespace detail
{

inline millpond_status allocate(void **block, std::size_t bytes, millpond_stream stream) noexcept
{
    return millpond_malloc(block, bytes, stream);
}

inline millpond_status allocate_rows(void **block, std::size_t *pitch, std::size_t row_bytes,
                                     std::size_t rows, millpond_stream stream) noexcept
{
    return millpond_malloc_pitch(block, pitch, row_bytes, rows, stream);
}

// These two run in destructors, which cannot report. A free fails if the block's context has ended,
// and then there is nothing left to do.
inline void release(void *block, millpond_stream stream) noexcept
{
    millpond_free(block, stream);
}

inline void release_host(void *block, millpond_stream stream) noexcept
{
    millpond_host_free(block, stream);
}

// The value of cudaStreamPerThread.
constexpr std::intptr_t per_thread_handle = 2;

#if defined(CUDA_API_PER_THREAD_DEFAULT_STREAM)
constexpr std::intptr_t meaning_of_zero = per_thread_handle;
#else
constexpr std::intptr_t meaning_of_zero = 0;
#endif

template <std::intptr_t Zero>
struct resolved_stream {
    resolved_stream(millpond_stream stream) noexcept
        : handle(stream ? stream : reinterpret_cast<millpond_stream>(Zero))
    {
    }

    millpond_stream handle;
};

// A parameter that takes a cudaStream_t, a CUstream or MILLPOND_ANY_STREAM.
using stream_argument = resolved_stream<meaning_of_zero>;

// Names a thread for good, which std::thread::id does not. Each shared object may count by itself.
struct thread_mark {
    const void *counter;
    std::uint64_t serial;
};

inline thread_mark this_thread_mark() noexcept
{
    static std::atomic<std::uint64_t> counter(0);
    static thread_local std::uint64_t serial = 0;
    if (serial == 0)
        serial = ++counter;
    return thread_mark{&counter, serial};
}

// A stream kept for later calls. The per-thread stream's handle names another stream on any other
// thread, so there MILLPOND_ANY_STREAM takes its place.
class kept_stream
{
public:
    kept_stream() noexcept = default;

    explicit kept_stream(millpond_stream handle) noexcept : handle_(handle)
    {
        if (is_per_thread())
            owner_ = this_thread_mark();
    }

    millpond_stream get() const noexcept
    {
        return is_per_thread() && !is_on_own_thread() ? MILLPOND_ANY_STREAM : handle_;
    }

private:
    bool is_per_thread() const noexcept
    {
        return reinterpret_cast<std::intptr_t>(handle_) == per_thread_handle;
    }

    bool is_on_own_thread() const noexcept
    {
        const thread_mark here = this_thread_mark();
        return here.counter == owner_.counter && here.serial == owner_.serial;
    }

    millpond_stream handle_ = MILLPOND_ANY_STREAM;
    thread_mark owner_ = thread_mark();
};

} // namespace detail
} // namespace millpond

#pragma pop_macro("millpond_malloc")
#pragma pop_macro("millpond_malloc_pitch")
#pragma pop_macro("millpond_free")
#pragma pop_macro("millpond_host_free")

#endif
