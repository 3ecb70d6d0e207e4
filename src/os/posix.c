#include "os/os.h"

#include "os/compiler.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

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

static void *run_thread(void *run)
{
    ((mp_function)run)();
    return NULL;
}

bool mp_os_start_thread(const char *name, void (*run)(void))
{
    sigset_t all;
    sigset_t before;
    pthread_t thread;
    sigfillset(&all);
    sigdelset(&all, SIGSEGV);
    sigdelset(&all, SIGBUS);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool started = pthread_create(&thread, NULL, run_thread, (void *)run) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (started)
        pthread_setname_np(thread, name);
    return started && pthread_detach(thread) == 0;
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

void *mp_os_map_own_file(const char *path, size_t bytes)
{
    int file = open(path, O_RDWR | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return NULL;
    struct stat status;
    void *memory = MAP_FAILED;
    if (fstat(file, &status) == 0 && S_ISREG(status.st_mode) && status.st_uid == geteuid() &&
        (size_t)status.st_size == bytes)
        memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    return memory == MAP_FAILED ? NULL : memory;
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
