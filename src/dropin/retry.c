#include "dropin/retry.h"

#include "dropin/caches.h"
#include "dropin/gates.h"
#include "dropin/shed.h"

/* Other threads may fill the cache again meanwhile. */
#define MOST_ATTEMPTS 16

bool mp_make_room(unsigned *attempts)
{
    /* Another thread may be emptying it, so even an empty cache earns one more try. */
    bool try_again = mp_caches() && *attempts == 0;
    for (struct mp_cache *cache = mp_caches(); cache; cache = cache->older) {
        struct mp_context *context = mp_cache_living_context(cache);
        struct mp_visit visit;
        if (context && mp_visit_begin(&visit, context)) {
            try_again |= mp_cache_empty(cache);
            mp_visit_end(&visit);
        }
    }
    return try_again && ++*attempts < MOST_ATTEMPTS;
}

#define DEFINE(symbol, count)                                                                      \
    CUresult symbol(MP_WORDS_##count(uintptr_t))                                                   \
    {                                                                                              \
        MP_RETURN_RETRYING(symbol, MP_WORDS_##count())                                             \
    }

MP_RETRIED(DEFINE)
