/* The calls beyond ISO C that the C libraries of Linux and Windows both have, by POSIX's names. */
#ifndef MILLPOND_OS_LIBC_H
#define MILLPOND_OS_LIBC_H

#include <stdio.h>
#include <string.h>

#if defined(_WIN32)
#undef strcasecmp
#undef strncasecmp
#define strcasecmp _stricmp
#define strncasecmp _strnicmp
#define getc_unlocked _getc_nolock
#define putc_unlocked _putc_nolock
#else
#include <strings.h>
#endif

#endif
