#include "system.h"

#include "base.h"

#include <signal.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

void *system_map(size_t bytes)
{
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

void system_unmap(void *memory, size_t bytes)
{
    munmap(memory, bytes);
}

/* msync fails on addresses that nothing is mapped at, and otherwise does nothing here. */
bool system_is_mapped(uint64_t start, uint64_t bytes)
{
    uint64_t lead = start % (uint64_t)sysconf(_SC_PAGESIZE);
    return msync(as_pointer(start - lead), lead + bytes, MS_ASYNC) == 0;
}

bool system_start_thread(void *(*run)(void *))
{
    sigset_t all;
    sigset_t previous;
    sigfillset(&all);
    sigdelset(&all, SIGSEGV);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    pthread_t thread;
    bool has_started = pthread_create(&thread, NULL, run, NULL) == 0 && pthread_detach(thread) == 0;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return has_started;
}

void system_nap(void)
{
    nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);
}

bool system_on_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void))
{
    return pthread_atfork(before, in_parent, in_child) == 0;
}
