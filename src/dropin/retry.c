#include "dropin/retry.h"

#include "check/check.h"
#include "dropin/caches.h"
#include "dropin/gates.h"
#include "dropin/shed.h"
#include "dropin/wait.h"

/* Other threads may fill the cache again meanwhile. */
#define MOST_ATTEMPTS 16

/* The cache's context is current. When checking, its quarantine holds what the cache would. */
static bool empty(struct mp_cache *cache)
{
    const struct mp_context *context = atomic_load(&cache->context);
    if (mp_is_checking())
        return context && !mp_is_capturing() && mp_check_flush(context->handle);
    return mp_cache_empty(cache);
}

/* Another device's memory is less likely to help, so it is not worth waiting for. */
static bool empty_other(struct mp_cache *cache)
{
    CUdevice device = 0;
    bool is_near = mp_cuda.context_get_device(&device) != CUDA_SUCCESS || device == cache->device;
    struct mp_context *context = mp_cache_living_context(cache);
    struct mp_visit visit;
    if (!context || !mp_visit_begin(&visit, context))
        return false;
    bool had_some = (is_near || mp_cache_is_quiet(cache)) && empty(cache);
    mp_visit_end(&visit);
    return had_some;
}

bool mp_make_room(unsigned *attempts)
{
    struct mp_cache *current = mp_cache_current();
    /* Another thread may just have emptied it, so even an empty cache earns one more try. */
    bool try_again = mp_caches() && *attempts == 0;
    for (struct mp_cache *cache = mp_caches(); cache; cache = cache->older)
        try_again |= cache == current ? empty(cache) : empty_other(cache);
    return try_again && ++*attempts < MOST_ATTEMPTS;
}

#define DEFINE(symbol, count, subject)                                                             \
    CUresult symbol(MP_WORDS_##count(uintptr_t))                                                   \
    {                                                                                              \
        CUresult result = CUDA_SUCCESS;                                                            \
        MP_RETRYING(result, symbol, MP_WORDS_##count());                                           \
        return result;                                                                             \
    }

MP_RETRIED(DEFINE)
