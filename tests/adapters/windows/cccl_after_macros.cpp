// The adapters for Thrust and CCCL compile among Windows's macros, and leave them as they were.
#define THRUST_DEVICE_SYSTEM THRUST_DEVICE_SYSTEM_CPP

#include <cuda/memory_resource>
#include <cuda/stream_ref>
#include <thrust/device_ptr.h>
#include <thrust/device_reference.h>

#include "macros.hpp"

#include <millpond/memory_resource.hpp>
#include <millpond/thrust.hpp>

#if !defined(min) || !defined(max) || !defined(free)
#error "An adapter has taken a macro from the program"
#endif

template class millpond::thrust_allocator<double>;
