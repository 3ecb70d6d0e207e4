#include "system.h"

#include <pthread.h>
#include <windows.h>

void *system_map(size_t bytes)
{
    return VirtualAlloc(NULL, bytes, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
}

void system_unmap(void *memory, size_t bytes)
{
    (void)bytes;
    VirtualFree(memory, 0, MEM_RELEASE);
}

bool system_is_mapped(uint64_t start, uint64_t bytes)
{
    MEMORY_BASIC_INFORMATION run;
    for (uint64_t at = start; at < start + bytes;
         at = (uintptr_t)run.BaseAddress + run.RegionSize) {
        if (VirtualQuery((void *)(uintptr_t)at, &run, sizeof run) == 0 || run.State != MEM_COMMIT)
            return false;
    }
    return true;
}

bool system_start_thread(void *(*run)(void *))
{
    pthread_t thread;
    return pthread_create(&thread, NULL, run, NULL) == 0 && pthread_detach(thread) == 0;
}

void system_nap(void)
{
    Sleep(1);
}

/* Nothing forks here. */
bool system_on_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void))
{
    (void)before, (void)in_parent, (void)in_child;
    return true;
}
