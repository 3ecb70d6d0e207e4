// The macros that a Windows program may have defined by the time it includes an adapter.
//
// MinGW's C++ library turns min and max off, and unlike MSVC's cannot be read with them on. So the
// headers of other projects come before this one, and the adapters after it.
#pragma once

#include <atomic>
#include <memory>
#include <stdexcept>
#include <thread>
#include <utility>

#include <windows.h>

#if !defined(near) || !defined(interface) || !defined(ERROR)
#error "windows.h has not defined its macros"
#endif

// What MSVC gets from <windows.h>, beyond MinGW.
#define min(a, b) (((a) < (b)) ? (a) : (b))
#define max(a, b) (((a) > (b)) ? (a) : (b))
#define small char

// As <crtdbg.h> does under _CRTDBG_MAP_ALLOC.
#define malloc(bytes) _malloc_dbg(bytes, 1, __FILE__, __LINE__)
#define free(block) _free_dbg(block, 1)
