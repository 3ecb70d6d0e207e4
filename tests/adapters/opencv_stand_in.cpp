// An OpenCV built without CUDA only throws from the few functions that call an allocator or own a
// stream. These take their place, and call the allocator as a build with CUDA does. Views, copies,
// cv::Mat and exceptions are the library's own. bench/opencv/check.cpp runs against a whole one.
#include <millpond/opencv_thrust.hpp>

#include "opencv_support.hpp"

using cv::cuda::GpuMat;
using cv::cuda::Stream;
using cv::cuda::device::ThrustAllocator;

static GpuMat::Allocator *default_allocator;
static ThrustAllocator *thrust_allocator;
static bool uses_buffer_pool = true;

GpuMat::Allocator *GpuMat::defaultAllocator()
{
    return default_allocator;
}

void GpuMat::setDefaultAllocator(Allocator *allocator)
{
    default_allocator = allocator;
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): OpenCV's hide the members.
void GpuMat::create(int height, int width, int element_type)
{
    release();
    flags = Mat::MAGIC_VAL | element_type;
    rows = height;
    cols = width;
    expect(allocator->allocate(this, rows, cols, elemSize()), "the allocator gave up");
    const size_t row_bytes = elemSize() * static_cast<size_t>(cols);
    if (step == row_bytes)
        flags |= Mat::CONTINUOUS_FLAG;
    datastart = data;
    dataend = data + step * static_cast<size_t>(rows - 1) + row_bytes;
    *refcount = 1;
}

void GpuMat::release()
{
    if (refcount && __atomic_fetch_sub(refcount, 1, __ATOMIC_ACQ_REL) == 1)
        allocator->free(this);
    // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): this `free` is the allocator's, not libc's.
    dataend = data = datastart = nullptr;
    refcount = nullptr;
    step = 0;
    rows = cols = 0;
}

class Stream::Impl
{
public:
    ~Impl()
    {
        delete_stream(handle);
    }

    millpond_stream handle = new_stream();
};

Stream::Stream() : impl_(new Impl())
{
}

#if CV_VERSION_MAJOR * 100 + CV_VERSION_MINOR < 406
cudaStream_t cv::cuda::StreamAccessor::getStream(const Stream &stream)
{
    return stream.impl_->handle;
}
#else
void *Stream::cudaPtr() const
{
    return impl_->handle;
}
#endif

void cv::cuda::setBufferPoolUsage(bool on)
{
    uses_buffer_pool = on;
}

bool buffer_pool_is_on()
{
    return uses_buffer_pool;
}

ThrustAllocator::~ThrustAllocator() = default;

ThrustAllocator &ThrustAllocator::getAllocator()
{
    return *thrust_allocator;
}

void ThrustAllocator::setAllocator(ThrustAllocator *allocator)
{
    thrust_allocator = allocator;
}
