// On Windows, CCCL supports only MSVC. This comes before each file, and lets MinGW read it too.
#pragma once

#include <cstdlib>
#include <ctime>

// There it has no 128-bit integer, which it would need for GCC's long double.
#define CCCL_DISABLE_LONG_DOUBLE_SUPPORT

// It takes MinGW's <yvals.h> for the one that defines this.
#define _STL_VERIFY(condition, message) ((condition) ? static_cast<void>(0) : ::std::abort())

// It names these, which msvcrt.dll lacks. They stay undefined, so a call would fail to link.
extern "C" void *aligned_alloc(std::size_t alignment, std::size_t bytes);
extern "C" int timespec_get(timespec *time, int base);
