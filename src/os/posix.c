#include "os/os.h"

#include "os/compiler.h"

#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define NANOSECONDS_PER_SECOND 1000000000U

uint64_t mp_os_nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * NANOSECONDS_PER_SECOND + (uint64_t)now.tv_nsec;
}

void mp_os_yield(void)
{
    sched_yield();
}

void mp_os_sleep(uint64_t nanoseconds)
{
    struct timespec duration = {.tv_sec = (time_t)(nanoseconds / NANOSECONDS_PER_SECOND),
                                .tv_nsec = (long)(nanoseconds % NANOSECONDS_PER_SECOND)};
    nanosleep(&duration, NULL);
}

bool mp_os_on_fork(void (*handler)(void))
{
    return pthread_atfork(NULL, NULL, handler) == 0;
}

void *mp_os_library_open(const char *path, const char **reason)
{
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        *reason = dlerror();
    return library;
}

mp_function mp_os_library_find(void *library, const char *symbol)
{
    return (mp_function)dlsym(library, symbol);
}

void *mp_os_aligned_new(size_t bytes)
{
    void *memory = NULL;
    if (posix_memalign(&memory, MP_CACHE_LINE, bytes) != 0)
        return NULL;
    return memset(memory, 0, bytes);
}

void mp_os_aligned_delete(void *memory)
{
    free(memory);
}
