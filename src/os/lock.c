#include "os/lock.h"

#include "os/os.h"

/* The spins outlast a hold with a few driver calls in it, and the yields one that maps a page. */
#define SPINS 2048
/* Each look takes the lock's cache line from its holder, so a waiter looks less and less often. */
#define MOST_SPINS_A_LOOK 64
#define YIELDS 256
#define NAP_NANOSECONDS 20000

static bool take_if_free(struct mp_lock *lock)
{
    return !atomic_load_explicit(&lock->taken, memory_order_relaxed) && mp_lock_try(lock);
}

static bool take_by_spinning(struct mp_lock *lock)
{
    unsigned pause = 1;
    for (unsigned spins = 0; spins < SPINS; spins += pause) {
        for (unsigned i = 0; i < pause; i++)
            MP_RELAX();
        if (take_if_free(lock))
            return true;
        pause *= pause < MOST_SPINS_A_LOOK ? 2 : 1;
    }
    return false;
}

void mp_lock_wait(struct mp_lock *lock)
{
    if (take_by_spinning(lock))
        return;
    for (uint64_t tries = 0; !take_if_free(lock); tries++) {
        if (tries < YIELDS)
            mp_os_yield();
        else if (mp_os_has_killed_threads())
            return; /* The holder is among them, so the lock passes to this one. */
        else
            mp_os_sleep(NAP_NANOSECONDS);
    }
}
