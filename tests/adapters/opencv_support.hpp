// What the tests of the OpenCV adapter share.
#pragma once

#include <millpond/opencv.hpp>

#include "support.h"

constexpr int rows = 30;
constexpr int columns = 100;
// What such a matrix takes, with its pitch.
constexpr size_t matrix_bytes = rows * 512;

// The latest that cv::cuda::setBufferPoolUsage was told.
bool buffer_pool_is_on();

inline void use_slowly(const cv::cuda::GpuMat &matrix, millpond_stream stream)
{
    use_slowly(matrix.data, static_cast<size_t>(matrix.dataend - matrix.data), stream);
}

// Returns the stream of the free. The matrix must be its block's last owner.
inline millpond_stream release(cv::cuda::GpuMat &matrix)
{
    const uint64_t blocks = stats().live_blocks;
    matrix.release();
    expect_equal(stats().live_blocks, blocks - 1);
    return freed_on();
}
