// Millpond for the scratch space of OpenCV's own Thrust calls, in ORB and the corner detector. It
// is apart from opencv.hpp because OpenCV declares the hook in a header that needs CUDA's.
#ifndef MILLPOND_OPENCV_THRUST_HPP
#define MILLPOND_OPENCV_THRUST_HPP

#include "opencv.hpp"

// In OpenCV 4.6, that header names a type that CUDA 12 has dropped.
struct textureReference;

// It also includes two that only a CUDA compiler can read, and that the hook does not need.
#if !defined(__CUDACC__) && !defined(OPENCV_CUDA_SATURATE_CAST_HPP)
#define OPENCV_CUDA_SATURATE_CAST_HPP
#endif
#if !defined(__CUDACC__) && !defined(OPENCV_CUDA_DATAMOV_UTILS_HPP)
#define OPENCV_CUDA_DATAMOV_UTILS_HPP
#include <opencv2/core/cuda/common.hpp>
namespace cv
{
namespace cuda
{
namespace device
{
// All that it names of the second, in a function that only a device calls.
template <typename T>
struct ForceGlob {
    static void Load(const T *row, int offset, T &value);
};
} // namespace device
} // namespace cuda
} // namespace cv
#endif
#include <opencv2/core/cuda/utility.hpp>

namespace millpond
{
namespace detail
{

// The hook names no stream. OpenCV declares it for the device too, but calls it only on the host.
class opencv_thrust_allocator final : public cv::cuda::device::ThrustAllocator
{
public:
    __host__ __device__ unsigned char *allocate(std::size_t bytes) override
    {
        void *block = nullptr;
#if defined(__CUDA_ARCH__)
        static_cast<void>(bytes);
#else
        throw_to_opencv_unless_ok(detail::allocate(&block, bytes, MILLPOND_ANY_STREAM));
#endif
        return static_cast<unsigned char *>(block);
    }

    __host__ __device__ void deallocate(unsigned char *block, std::size_t /*bytes*/) override
    {
#if defined(__CUDA_ARCH__)
        static_cast<void>(block);
#else
        release(block, MILLPOND_ANY_STREAM);
#endif
    }
};

} // namespace detail

namespace opencv
{

// Call it before other threads use OpenCV.
inline void installThrustAllocator()
{
    cv::cuda::device::ThrustAllocator::setAllocator(
        detail::immortal<detail::opencv_thrust_allocator>());
}

} // namespace opencv
} // namespace millpond

#endif
