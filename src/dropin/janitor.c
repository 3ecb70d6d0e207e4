#include "dropin/janitor.h"

#include "dropin/caches.h"
#include "dropin/gates.h"
#include "dropin/shed.h"
#include "dropin/wait.h"
#include "os/os.h"

#include <stdlib.h>

#define ROUND_NANOSECONDS 1000000000U

static void tend(struct mp_cache *cache)
{
    struct mp_context *context = atomic_load(&cache->context);
    struct mp_visit visit;
    if (!context || atomic_load(&cache->cached_bytes) == 0 || mp_is_capturing() ||
        !mp_visit_begin(&visit, context))
        return;
    if (mp_cuda.context_record_event) {
        mp_cache_fence(cache);
        mp_cache_shed_if_quiet(cache);
    } else {
        mp_cache_wait_and_shed(cache);
    }
    mp_visit_end(&visit);
}

static void make_rounds(void)
{
    for (;;) {
        mp_os_sleep(ROUND_NANOSECONDS);
        for (struct mp_cache *cache = mp_caches(); cache; cache = cache->older)
            tend(cache);
    }
}

/* The driver registered its exit handler first, so ours runs before it. */
void mp_janitor_start(void)
{
    static atomic_bool has_started;
    if (!atomic_exchange(&has_started, true) && atexit(mp_visits_stop) == 0)
        mp_os_start_thread(make_rounds);
}
