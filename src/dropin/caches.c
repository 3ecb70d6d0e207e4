#include "dropin/caches.h"

#include "dropin/janitor.h"
#include "dropin/settings.h"
#include "dropin/wait.h"
#include "os/os.h"

/* Readers take no lock. Whoever gives a cache to a context takes this one first. */
static _Atomic(struct mp_cache *) caches;
static struct mp_lock caches_lock;

struct mp_cache *mp_caches(void)
{
    return mp_dropin_is_on() ? atomic_load(&caches) : NULL;
}

struct mp_context *mp_cache_living_context(struct mp_cache *cache)
{
    struct mp_context *context = atomic_load(&cache->context);
    if (!context || mp_context_is_alive(context))
        return context;
    mp_lock(&cache->lock);
    if (atomic_load(&cache->context) == context) {
        mp_cache_clear(cache);
        atomic_store(&cache->context, NULL);
    }
    mp_unlock(&cache->lock);
    return NULL;
}

struct mp_cache *mp_cache_current(void)
{
    CUcontext current = NULL;
    struct mp_cache *cache = mp_caches();
    if (!cache || mp_cuda.context_get_current(&current) != CUDA_SUCCESS)
        return NULL;
    for (; cache; cache = cache->older) {
        const struct mp_context *context = atomic_load(&cache->context);
        if (context && context->handle == current && mp_cache_living_context(cache))
            return cache;
    }
    return NULL;
}

static struct mp_cache *find_or_make_unused(int device)
{
    for (struct mp_cache *cache = mp_caches(); cache; cache = cache->older) {
        if (cache->device == device && !mp_cache_living_context(cache))
            return cache;
    }
    struct mp_cache *cache = mp_os_aligned_new(sizeof *cache);
    if (!cache)
        return NULL;
    struct mp_run_counters *counters = mp_settings.counters;
    mp_cache_init(cache);
    cache->device = device;
    cache->tally = &counters->tallies[atomic_fetch_add(&counters->next_tally, 1) % MP_RUN_TALLIES];
    cache->older = mp_caches();
    atomic_store(&caches, cache);
    return cache;
}

struct mp_cache *mp_cache_open(void)
{
    struct mp_cache *cache = mp_cache_current();
    CUcontext current = NULL;
    struct mp_context *context = NULL;
    if (cache || !mp_dropin_is_on())
        return cache;
    if (mp_cuda.context_get_current(&current) != CUDA_SUCCESS || !current ||
        mp_context_of_current(current, &context) != CUDA_SUCCESS)
        return NULL;
    mp_lock(&caches_lock);
    cache = mp_cache_current();
    if (!cache)
        cache = find_or_make_unused(context->device);
    if (cache)
        atomic_store(&cache->context, context);
    mp_unlock(&caches_lock);
    mp_janitor_start();
    /* A context's first event takes 20 µs, which is better spent here than in the first free. */
    if (cache)
        mp_cache_is_quiet(cache);
    return cache;
}

static bool lock_if_holds(struct mp_cache *cache, uint64_t address, struct mp_cached **block)
{
    mp_lock(&cache->lock);
    *block = mp_cache_at(cache, address);
    if (!*block)
        mp_unlock(&cache->lock);
    return *block != NULL;
}

struct mp_cache *mp_cache_lock_holder(uint64_t address, struct mp_cached **block)
{
    struct mp_cache *current = mp_cache_current();
    if (current && lock_if_holds(current, address, block))
        return current;
    for (struct mp_cache *cache = mp_caches(); cache; cache = cache->older) {
        if (cache != current && mp_cache_living_context(cache) &&
            lock_if_holds(cache, address, block))
            return cache;
    }
    return NULL;
}

bool mp_caches_pass_limit(int device, uint64_t more)
{
    if (mp_settings.limit_bytes == UINT64_MAX)
        return false;
    for (struct mp_cache *cache = mp_caches(); cache; cache = cache->older) {
        if (cache->device == device && mp_cache_living_context(cache))
            more += atomic_load_explicit(&cache->cached_bytes, memory_order_relaxed);
    }
    return more > mp_settings.limit_bytes;
}
