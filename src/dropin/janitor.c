#include "dropin/janitor.h"

#include "dropin/caches.h"
#include "dropin/gates.h"
#include "dropin/settings.h"
#include "dropin/shed.h"
#include "dropin/wait.h"
#include "os/os.h"

#include <stdlib.h>

#define ROUND_NANOSECONDS 1000000000U
/* A round may be stuck behind a kernel that never ends, which must not hold up the exit. */
#define MOST_NAPS_AT_EXIT 1000
#define NAP_NANOSECONDS 1000000

/* The exit takes it for good. */
static struct mp_lock on_round;

static void tend(struct mp_cache *cache)
{
    struct mp_context *context = atomic_load(&cache->context);
    struct mp_visit visit;
    if (!context || atomic_load(&cache->cached_bytes) == 0 || mp_is_capturing() ||
        !mp_visit_begin(&visit, context))
        return;
    mp_cache_fence(cache);
    mp_cache_shed_if_quiet(cache);
    mp_visit_end(&visit);
}

static void make_rounds(void *unused)
{
    (void)unused;
    for (;;) {
        mp_os_sleep(ROUND_NANOSECONDS);
        if (!mp_lock_try(&on_round))
            return;
        for (struct mp_cache *cache = mp_caches(); cache; cache = cache->older)
            tend(cache);
        mp_unlock(&on_round);
    }
}

static void retire(void)
{
    for (int i = 0; i < MOST_NAPS_AT_EXIT && mp_dropin_is_on() && !mp_lock_try(&on_round); i++)
        mp_os_sleep(NAP_NANOSECONDS);
}

/*
 * Only a context-wide event can tell that a real free would not block. The driver registered its
 * exit handler first, so ours runs before it.
 */
void mp_janitor_start(void)
{
    static atomic_bool has_started;
    if (mp_cuda.context_record_event && !atomic_exchange(&has_started, true) && atexit(retire) == 0)
        mp_os_start_thread("millpond-cache", make_rounds, NULL);
}
