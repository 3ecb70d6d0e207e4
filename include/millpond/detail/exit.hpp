// Whether the threads that a destructor would wait for are gone.
#ifndef MILLPOND_DETAIL_EXIT_HPP
#define MILLPOND_DETAIL_EXIT_HPP

#include "../../millpond.h"

// These repeat <windows.h>, whose macros a program must not get unasked.
#if defined(_WIN64)
struct HINSTANCE__;

namespace millpond
{
namespace detail
{
#if defined(NO_STRICT)
using windows_module = void *;
#else
using windows_module = HINSTANCE__ *;
#endif
using windows_function = long long (*)();
} // namespace detail
} // namespace millpond

extern "C" {
__declspec(dllimport) millpond::detail::windows_module GetModuleHandleA(const char *);
__declspec(dllimport) millpond::detail::windows_function
    GetProcAddress(millpond::detail::windows_module, const char *);
}
#endif

namespace millpond
{
namespace detail
{

// Whether this is the only thread left. Windows kills the others before a DLL's globals end.
inline bool has_killed_threads() noexcept
{
#if defined(_WIN64)
    const auto found = reinterpret_cast<void (*)()>(
        GetProcAddress(GetModuleHandleA("ntdll.dll"), "RtlDllShutdownInProgress"));
    return found && reinterpret_cast<unsigned char (*)()>(found)() != 0;
#else
    return false;
#endif
}

// A child has none of its parent's other threads. The library knows one, and refuses it even this.
inline bool is_forked_child() noexcept
{
    millpond_options options = millpond_options();
    options.size = sizeof options;
    return millpond_get_options(MILLPOND_HOST, &options) == MILLPOND_ERROR_UNSUPPORTED;
}

} // namespace detail
} // namespace millpond

#endif
