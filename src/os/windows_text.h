/* The Windows API, and the way between its UTF-16 and our UTF-8. */
#ifndef MILLPOND_OS_WINDOWS_TEXT_H
#define MILLPOND_OS_WINDOWS_TEXT_H

/* Windows 10. */
#undef _WIN32_WINNT
#define _WIN32_WINNT 0x0A00
#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#include <stdbool.h>

#define MP_WIDE_CAPACITY 4096

struct mp_wide {
    wchar_t text[MP_WIDE_CAPACITY];
};

/* Fails, and sets the system's last error, if the text is too long or is not UTF-8. */
bool mp_widen(const char *text, struct mp_wide *wide);

/* Leaves as many whole characters as fit. */
void mp_narrow(const wchar_t *wide, char *text, size_t capacity);

/* The same for a path, which gets the slashes that reports expect on every system. */
void mp_narrow_path(const wchar_t *wide, char *path, size_t capacity);

/* The nearest errno to the system's last error. */
int mp_last_errno(void);

#endif
