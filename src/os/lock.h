/*
 * A lock for short holds. Taking it costs one atomic exchange and giving it back a plain store,
 * half the price of a mutex. A waiter spins, then yields, then naps, so that it never keeps a
 * preempted holder off the processor. All zero is unlocked.
 */
#ifndef MILLPOND_OS_LOCK_H
#define MILLPOND_OS_LOCK_H

#include "os/compiler.h"

#include <stdatomic.h>
#include <stdbool.h>

struct mp_lock {
    atomic_bool taken;
};

void mp_lock_wait(struct mp_lock *lock);

static inline bool mp_lock_try(struct mp_lock *lock)
{
    return !atomic_exchange_explicit(&lock->taken, true, memory_order_acquire);
}

static inline void mp_lock(struct mp_lock *lock)
{
    if (MP_UNLIKELY(!mp_lock_try(lock)))
        mp_lock_wait(lock);
}

static inline void mp_unlock(struct mp_lock *lock)
{
    atomic_store_explicit(&lock->taken, false, memory_order_release);
}

#endif
