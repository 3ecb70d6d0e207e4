// Millpond for OpenCV 3.2 to 4.x, in C++11. The names follow OpenCV's style.
//
// A failed allocation throws a cv::Exception with the pool's message. Matrices point into the code
// that made their allocator, so a shared object that uses this header must never be unloaded.
#ifndef MILLPOND_OPENCV_HPP
#define MILLPOND_OPENCV_HPP

#include "detail/opencv_allocators.hpp"

#include <memory>

namespace millpond
{
namespace opencv
{

// Pools every GpuMat that is constructed from now on, OpenCV's temporaries included. Each is ready
// on every stream, and may be released in any order, on any thread, with work still queued on it.
//
// Call it before making streams, and before other threads use OpenCV. Calling it again is harmless.
inline void install()
{
    // OpenCV's own pool for temporaries is a stack, which needs its releases in order.
    cv::cuda::setBufferPoolUsage(false);
    if (!detail::scoped_allocator_v1::installed())
        cv::cuda::GpuMat::setDefaultAllocator(detail::immortal<detail::scoped_allocator_v1>());
}

// While it lives, this thread's matrices are allocated and freed on one stream, at full speed. You
// promise that the work on them is queued on that stream, or ordered with it, until the scope ends.
//
// A matrix is freed on the stream only if this scope both allocated and releases it. Every other
// release is as safe as under install(), so matrices may come in from outside, go to other threads,
// and outlive the scope and the stream. Scopes nest, and end on the thread that began them.
//
// It needs install(), and throws without. The null stream and MILLPOND_ANY_STREAM bind nothing, and
// suspend an outer scope.
class StreamScope
{
public:
    // Keeps the stream alive.
    explicit StreamScope(const cv::cuda::Stream &stream)
        : owner_(new cv::cuda::Stream(stream)), allocator_(enter(detail::handle_of(stream)))
    {
    }

    // The stream must outlive the scope.
    explicit StreamScope(millpond_stream stream) : allocator_(enter(stream))
    {
    }

    StreamScope(const StreamScope &) = delete;
    StreamScope &operator=(const StreamScope &) = delete;

    ~StreamScope()
    {
        allocator_->leave(link_);
    }

private:
    detail::scoped_allocator_v1 *enter(millpond_stream stream)
    {
        detail::scoped_allocator_v1 *allocator = detail::scoped_allocator_v1::installed();
        if (!allocator)
            CV_Error(cv::Error::StsError, "a StreamScope needs millpond::opencv::install() first");
        link_.stream = detail::unless_null(stream);
        allocator->enter(link_);
        return allocator;
    }

    std::unique_ptr<cv::cuda::Stream> owner_;
    detail::scope_link link_ = detail::scope_link();
    detail::scoped_allocator_v1 *allocator_;
};

// Binds chosen matrices to one stream, on whichever thread: `GpuMat image(allocator.get())`. You
// promise that the work on them is queued on that stream, or ordered with it, while this lives.
// Afterwards they behave as under install(), which this class does not need.
//
// Make one for each stream, not for each frame: some 50 bytes of each stay for ever.
class StreamAllocator
{
public:
    // Keeps the stream alive.
    explicit StreamAllocator(const cv::cuda::Stream &stream)
        : owner_(new cv::cuda::Stream(stream)), allocator_(detail::bound_allocator::create(
                                                    detail::unless_null(detail::handle_of(stream))))
    {
    }

    // The stream must outlive this object.
    explicit StreamAllocator(millpond_stream stream)
        : allocator_(detail::bound_allocator::create(detail::unless_null(stream)))
    {
    }

    StreamAllocator(const StreamAllocator &) = delete;
    StreamAllocator &operator=(const StreamAllocator &) = delete;

    ~StreamAllocator()
    {
        allocator_->unbind();
    }

    // Valid for the life of the process.
    cv::cuda::GpuMat::Allocator *get() const noexcept
    {
        return allocator_;
    }

private:
    std::unique_ptr<cv::cuda::Stream> owner_;
    detail::bound_allocator *allocator_;
};

// For Mat::allocator: pooled MILLPOND_HOST_READ_WRITE memory, which is pinned wherever pinned
// memory is cached. Such a matrix may be released with copies still queued on it. If the pool has
// no room, Mat::create catches the exception and takes ordinary memory.
inline cv::MatAllocator *pinnedAllocator()
{
    return detail::immortal<detail::pinned_allocator>();
}

} // namespace opencv
} // namespace millpond

#endif
