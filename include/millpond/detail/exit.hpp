// How far the process has come in ending.
#ifndef MILLPOND_DETAIL_EXIT_HPP
#define MILLPOND_DETAIL_EXIT_HPP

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

} // namespace detail
} // namespace millpond

#endif
