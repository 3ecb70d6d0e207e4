#include "os/os.h"

#include "os/compiler.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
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
    /* Unlike nanosleep(), this is no cancellation point, and callers may hold a lock. */
    syscall(SYS_nanosleep, &duration, NULL);
}

struct start {
    const char *name;
    void (*run)(void *);
    void *argument;
};

static void *run_thread(void *argument)
{
    struct start start = *(struct start *)argument;
    free(argument);
    pthread_setname_np(pthread_self(), start.name);
    start.run(start.argument);
    return NULL;
}

bool mp_os_start_thread(const char *name, void (*run)(void *), void *argument)
{
    struct start *start = malloc(sizeof *start);
    if (!start)
        return false;
    *start = (struct start){name, run, argument};
    sigset_t blocked;
    sigset_t before;
    pthread_t thread;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    bool started = pthread_create(&thread, NULL, run_thread, start) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (started)
        pthread_detach(thread);
    else
        free(start);
    return started;
}

bool mp_os_on_fork(void (*handler)(void))
{
    return pthread_atfork(NULL, NULL, handler) == 0;
}

static _Atomic(mp_function) exit_handler;

void mp_os_after_exit(void (*handler)(void))
{
    atomic_store(&exit_handler, handler);
}

__attribute__((destructor)) static void run_exit_handler(void)
{
    mp_function handler = atomic_load(&exit_handler);
    if (handler)
        handler();
}

bool mp_os_has_killed_threads(void)
{
    return false;
}

const char *mp_os_variable(const char *name)
{
    return getenv(name); /* NOLINT(concurrency-mt-unsafe) */
}

const char *mp_os_file_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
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
