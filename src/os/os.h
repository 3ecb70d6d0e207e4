/* The platform: clock, threads, variables, dynamic loading and aligned memory. */
#ifndef MILLPOND_OS_OS_H
#define MILLPOND_OS_OS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if defined(_WIN32)
#define MP_DRIVER_FILE "nvcuda.dll"
#else
#define MP_DRIVER_FILE "libcuda.so.1"
#endif

typedef void (*mp_function)(void);

/* A monotonic clock. */
uint64_t mp_os_nanoseconds(void);

void mp_os_yield(void);
void mp_os_sleep(uint64_t nanoseconds);

/* Starts a thread that nobody joins and that takes no signals but its own faults. */
bool mp_os_start_thread(const char *name, void (*run)(void *), void *argument);

/* Runs `handler` in the child after every fork from now on. */
bool mp_os_on_fork(void (*handler)(void));

/* Runs `handler` last at exit, after the destructors of the program's objects. There is one. */
void mp_os_after_exit(void (*handler)(void));

/* Whether this is the only thread left. Windows kills the others before a DLL's exit handlers. */
bool mp_os_has_killed_threads(void);

/* An environment variable, or NULL. Like every text and path here, it is UTF-8 on Windows. */
const char *mp_os_variable(const char *name);

/* What follows the last separator of a path. */
const char *mp_os_file_name(const char *path);

/*
 * Returns NULL, and the loader's words in *reason, on failure. A library is never closed. Windows
 * seeks a bare name in the program's folder and the system's, and nowhere else.
 */
void *mp_os_library_open(const char *path, const char **reason);
mp_function mp_os_library_find(void *library, const char *symbol);

/* Maps, shared, a plain file of the user's that has just this size; or returns NULL. Linux only. */
void *mp_os_map_own_file(const char *path, size_t bytes);

/* Zeroed memory that starts a cache line, or NULL. */
void *mp_os_aligned_new(size_t bytes);
void mp_os_aligned_delete(void *memory);

#endif
