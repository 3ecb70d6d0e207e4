// The allocators behind millpond/opencv.hpp.
//
// A matrix keeps a raw pointer to its allocator, and calls it again in create() after a release.
// So no allocator here is ever destroyed or given another stream, and each falls back on
// MILLPOND_ANY_STREAM whenever it cannot know that its stream is alive and is the right one.
#ifndef MILLPOND_DETAIL_OPENCV_ALLOCATORS_HPP
#define MILLPOND_DETAIL_OPENCV_ALLOCATORS_HPP

#include "calls.hpp"
#include "exit.hpp"

#include <opencv2/core.hpp>

#include <atomic>
#include <memory>
#include <thread>

// A debugging heap may have made `free` a macro, and OpenCV's interface has a method of that name.
// MSVC's standard headers may define it, so they come before this, and that interface after.
#pragma push_macro("free")
#undef free

#include <opencv2/core/cuda.hpp>

// Stream::cudaPtr spares the user CUDA's headers, but older releases may lack it.
#if CV_VERSION_MAJOR * 100 + CV_VERSION_MINOR < 406
#include <opencv2/core/cuda_stream_accessor.hpp>
#endif

namespace millpond
{
namespace detail
{

// OpenCV's own allocators throw this code when the device is full. Returning false instead would
// have OpenCV try again with the default allocator, and lose the message.
inline void throw_to_opencv_unless_ok(millpond_status status)
{
    if (status != MILLPOND_OK)
        CV_Error(cv::Error::GpuApiCallError, millpond_last_error());
}

inline millpond_stream handle_of(const cv::cuda::Stream &stream)
{
#if CV_VERSION_MAJOR * 100 + CV_VERSION_MINOR < 406
    return cv::cuda::StreamAccessor::getStream(stream);
#else
    return static_cast<millpond_stream>(stream.cudaPtr());
#endif
}

// What stream 0 means depends on how OpenCV was compiled, which its headers do not tell.
inline millpond_stream unless_null(millpond_stream stream) noexcept
{
    return stream ? stream : MILLPOND_ANY_STREAM;
}

// What a matrix and its views share. GpuMat::refcount points to the first member.
struct matrix_record {
    int references;
    // The serial of the scope that allocated the block, or 0.
    std::uint64_t scope;
};

inline matrix_record *record_of(const cv::cuda::GpuMat &matrix) noexcept
{
    return reinterpret_cast<matrix_record *>(matrix.refcount);
}

inline void allocate_matrix(cv::cuda::GpuMat &matrix, int rows, int columns,
                            std::size_t element_bytes, millpond_stream stream)
{
    std::unique_ptr<matrix_record> record(new matrix_record());
    const std::size_t row_count = static_cast<std::size_t>(rows);
    const std::size_t row_bytes = element_bytes * static_cast<std::size_t>(columns);
    void *block = nullptr;
    std::size_t step = row_bytes;
    // OpenCV counts on a single row or column being continuous.
    throw_to_opencv_unless_ok(rows > 1 && columns > 1
                                  ? allocate_rows(&block, &step, row_bytes, row_count, stream)
                                  : allocate(&block, row_bytes * row_count, stream));
    matrix.data = static_cast<unsigned char *>(block);
    matrix.step = step;
    matrix.refcount = reinterpret_cast<int *>(record.release());
}

// The last owner may be a view, whose `data` lies inside the block.
inline void release_matrix(cv::cuda::GpuMat &matrix, millpond_stream stream) noexcept
{
    release(matrix.datastart, stream);
    delete record_of(matrix);
}

// One of a thread's open scopes. A serial is never used again, as a stream's handle may be.
struct scope_link {
    millpond_stream stream;
    std::uint64_t serial;
    scope_link *outer;
};

// The default allocator. Each shared object may have its own copy of this header's variables, so a
// scope finds the installed allocator through OpenCV and calls only its virtual methods. They
// recognise it by the name of its class: change the name if you change those methods or scope_link.
class MILLPOND_API scoped_allocator_v1 : public cv::cuda::GpuMat::Allocator
{
public:
    static scoped_allocator_v1 *installed()
    {
        return dynamic_cast<scoped_allocator_v1 *>(cv::cuda::GpuMat::defaultAllocator());
    }

    bool allocate(cv::cuda::GpuMat *matrix, int rows, int columns,
                  std::size_t element_bytes) override
    {
        const scope_link *scope = innermost();
        allocate_matrix(*matrix, rows, columns, element_bytes,
                        scope ? scope->stream : MILLPOND_ANY_STREAM);
        record_of(*matrix)->scope = scope ? scope->serial : 0;
        return true;
    }

    void free(cv::cuda::GpuMat *matrix) override
    {
        const scope_link *scope = innermost();
        const bool is_at_home = scope && scope->serial == record_of(*matrix)->scope;
        release_matrix(*matrix, is_at_home ? scope->stream : MILLPOND_ANY_STREAM);
    }

    virtual void enter(scope_link &scope) noexcept
    {
        scope.outer = innermost();
        innermost() = &scope;
        if (scope.outer && scope.outer->stream == scope.stream) {
            scope.serial = scope.outer->serial;
            return;
        }
        // The outer scopes' matrices may now be used on this stream too, so they lose their home.
        for (scope_link *link = &scope; link; link = link->outer)
            link->serial = ++serials_;
    }

    virtual void leave(scope_link &scope) noexcept
    {
        scope_link **place = &innermost();
        while (*place && *place != &scope)
            place = &(*place)->outer;
        if (*place)
            *place = scope.outer;
    }

private:
    static scope_link *&innermost() noexcept
    {
        static thread_local scope_link *scope = nullptr;
        return scope;
    }

    std::atomic<std::uint64_t> serials_{0};
};

// Allocates and frees on one stream until it is unbound.
class bound_allocator final : public cv::cuda::GpuMat::Allocator
{
public:
    static bound_allocator *create(millpond_stream stream)
    {
        // The list keeps them all reachable, so that no leak checker reports them.
        static std::atomic<bound_allocator *> newest(nullptr);
        bound_allocator *allocator = new bound_allocator(stream);
        allocator->older_ = newest.exchange(allocator);
        return allocator;
    }

    bool allocate(cv::cuda::GpuMat *matrix, int rows, int columns,
                  std::size_t element_bytes) override
    {
        const call current(*this);
        allocate_matrix(*matrix, rows, columns, element_bytes, current.stream());
        return true;
    }

    void free(cv::cuda::GpuMat *matrix) override
    {
        const call current(*this);
        release_matrix(*matrix, current.stream());
    }

    // On return no thread is using the stream's handle, and none will. A call of this thread's own
    // never resumes: its out-of-memory callback has called exit(), which destroys the globals.
    void unbind() noexcept
    {
        const std::uint32_t own_calls = held_by_this_thread() == this ? 1 : 0;
        state_ += unbound;
        while (state_ != unbound + own_calls && !has_killed_threads() && !is_forked_child())
            std::this_thread::yield();
    }

private:
    // The allocator that counts this thread's innermost call, if any does.
    static const bound_allocator *&held_by_this_thread() noexcept
    {
        static thread_local const bound_allocator *allocator = nullptr;
        return allocator;
    }

    // Holds unbind() back while it lives. A lock would not do, since the out-of-memory callback may
    // release a matrix from within an allocation.
    class call
    {
    public:
        explicit call(bound_allocator &allocator) noexcept : allocator_(allocator)
        {
            std::uint32_t state = allocator.state_;
            while (!is_counted_ && state < unbound)
                is_counted_ = allocator.state_.compare_exchange_weak(state, state + 1);
            held_by_this_thread() = is_counted_ ? &allocator : nullptr;
        }

        call(const call &) = delete;
        call &operator=(const call &) = delete;

        ~call()
        {
            held_by_this_thread() = outer_;
            if (is_counted_)
                --allocator_.state_;
        }

        millpond_stream stream() const noexcept
        {
            return is_counted_ ? allocator_.stream_.get() : MILLPOND_ANY_STREAM;
        }

    private:
        bound_allocator &allocator_;
        const bound_allocator *const outer_ = held_by_this_thread();
        bool is_counted_ = false;
    };

    explicit bound_allocator(millpond_stream stream) noexcept : stream_(stream)
    {
    }

    static constexpr std::uint32_t unbound = 0x80000000;

    const kept_stream stream_;
    // The calls that are using the stream, plus `unbound` once it is.
    std::atomic<std::uint32_t> state_{0};
    bound_allocator *older_ = nullptr;
};

class pinned_allocator final : public cv::MatAllocator
{
public:
#if CV_VERSION_MAJOR < 4
    using access_flags = int;
#else
    using access_flags = cv::AccessFlag;
#endif

    cv::UMatData *allocate(int dimensions, const int *sizes, int type, void *users_data,
                           std::size_t *steps, access_flags access,
                           cv::UMatUsageFlags usage) const override
    {
        if (users_data)
            return cv::Mat::getStdAllocator()->allocate(dimensions, sizes, type, users_data, steps,
                                                        access, usage);
        std::unique_ptr<cv::UMatData> data(new cv::UMatData(this));
        data->size = lay_out(dimensions, sizes, type, steps);
        void *block = nullptr;
        throw_to_opencv_unless_ok(
            millpond_host_malloc(&block, data->size, MILLPOND_HOST_READ_WRITE));
        data->data = data->origdata = static_cast<unsigned char *>(block);
        return data.release();
    }

    bool allocate(cv::UMatData *data, access_flags /*access*/,
                  cv::UMatUsageFlags /*usage*/) const override
    {
        return data != nullptr;
    }

    void deallocate(cv::UMatData *data) const override
    {
        if (data)
            release_host(data->origdata, MILLPOND_ANY_STREAM);
        delete data;
    }

private:
    // Fills in the steps of a continuous array, if they are wanted, and returns its bytes.
    static std::size_t lay_out(int dimensions, const int *sizes, int type, std::size_t *steps)
    {
        std::size_t bytes = static_cast<std::size_t>(CV_ELEM_SIZE(type));
        for (int i = dimensions - 1; i >= 0; i--) {
            const std::size_t size = static_cast<std::size_t>(sizes[i]);
            if (size > 0 && bytes > SIZE_MAX / size)
                CV_Error(cv::Error::StsOutOfRange, "the matrix's bytes overflow a size_t");
            if (steps)
                steps[i] = bytes;
            bytes *= size;
        }
        return bytes;
    }
};

// One of a kind that outlives main() and every global matrix.
template <typename Allocator>
Allocator *immortal()
{
    static Allocator *const allocator = new Allocator();
    return allocator;
}

} // namespace detail
} // namespace millpond

#pragma pop_macro("free")

#endif
