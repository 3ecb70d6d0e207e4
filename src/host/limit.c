#include "host/limit.h"

#include "os/memory.h"

void mp_host_configure(const millpond_options *complete)
{
    atomic_store(&mp_host.limit_bytes, complete->limit_bytes);
    atomic_store(&mp_host.kind, (millpond_host_kind)complete->host_kind);
    atomic_store(&mp_host.copy_threads, (unsigned)complete->copy_threads);
}

uint64_t mp_host_capacity(void)
{
    return mp_min(atomic_load(&mp_host.limit_bytes), mp_os_memory_bytes());
}

uint64_t mp_host_room(void)
{
    return mp_excess(mp_host_capacity(), atomic_load(&mp_host.held_bytes));
}

bool mp_host_charge(uint64_t bytes)
{
    uint64_t capacity = mp_host_capacity();
    uint64_t held = atomic_load(&mp_host.held_bytes);
    do {
        if (bytes > mp_excess(capacity, held))
            return false;
    } while (!atomic_compare_exchange_weak(&mp_host.held_bytes, &held, held + bytes));
    return true;
}

void mp_host_note_peak(void)
{
    uint64_t held = atomic_load(&mp_host.held_bytes);
    uint64_t peak = atomic_load(&mp_host.peak_held_bytes);
    while (peak < held && !atomic_compare_exchange_weak(&mp_host.peak_held_bytes, &peak, held))
        continue;
}
