#include "os/lock.h"

#include "os/os.h"

/* The spins outlast a hold with a few driver calls in it, and the yields one that maps a page. */
#define SPINS 512
#define YIELDS 256
#define NAP_NANOSECONDS 20000

static void relax_processor(void)
{
#if defined(__x86_64__) || defined(__i386__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

void mp_lock_wait(struct mp_lock *lock)
{
    for (uint64_t tries = 0;; tries++) {
        if (!atomic_load_explicit(&lock->taken, memory_order_relaxed) && mp_lock_try(lock))
            return;
        if (tries < SPINS)
            relax_processor();
        else if (tries < SPINS + YIELDS)
            mp_os_yield();
        else
            mp_os_sleep(NAP_NANOSECONDS);
    }
}
