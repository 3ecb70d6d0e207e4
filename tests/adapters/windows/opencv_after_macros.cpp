// The adapters in C++11 compile among Windows's macros, and leave them as they were.
#include <opencv2/core.hpp>

#include <cuda_runtime.h>

#include "macros.hpp"

#include <millpond/buffer.hpp>
#include <millpond/opencv_thrust.hpp>

#if !defined(min) || !defined(max) || !defined(free)
#error "An adapter has taken a macro from the program"
#endif

template class millpond::device_buffer<double>;
