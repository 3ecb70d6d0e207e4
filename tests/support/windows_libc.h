/* What the tests use of Linux's C library and MinGW lacks. The build includes it in every file. */
#ifndef MILLPOND_TESTS_WINDOWS_LIBC_H
#define MILLPOND_TESTS_WINDOWS_LIBC_H

#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

int setenv(const char *name, const char *value, int replaces);
int unsetenv(const char *name);

int mkstemps(char *path, int suffix_length);
char *mkdtemp(char *path);

double erand48(unsigned short seed[3]);

/* In place of mallinfo. */
size_t windows_heap_bytes(void);

/* The runtime's own asks for the root of a drive. */
FILE *windows_tmpfile(void);
#ifdef __cplusplus
}
#else
#define tmpfile windows_tmpfile
#endif

#endif
