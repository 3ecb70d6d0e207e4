// What the tests call of libopencv_core itself, beyond ../opencv_stand_in.cpp: errors and views.
#include <opencv2/core.hpp>
#include <opencv2/core/cuda.hpp>

cv::Exception::Exception(int status, const String &text, const String &function, const String &path,
                         int line_number)
    : msg(text), code(status), err(text), func(function), file(path), line(line_number)
{
}

cv::Exception::~Exception() noexcept = default;

const char *cv::Exception::what() const noexcept
{
    return msg.c_str();
}

void cv::error(int status, const String &text, const char *function, const char *path, int line)
{
    throw Exception(status, text, function, path, line);
}

cv::cuda::GpuMat::GpuMat(const GpuMat &whole, Rect part) : GpuMat(whole)
{
    data += static_cast<size_t>(part.y) * step + static_cast<size_t>(part.x) * elemSize();
    rows = part.height;
    cols = part.width;
    if (cols < whole.cols)
        flags &= ~Mat::CONTINUOUS_FLAG;
}
