#include "dropin/shed.h"

#include "dropin/caches.h"
#include "dropin/real.h"
#include "dropin/wait.h"
#include "order/stream.h"
#include "os/os.h"

#include <stdlib.h>

#define NAP_NANOSECONDS 20000

/* As mp_cache_give_back, but the record is left to the caller. */
static CUresult release(struct mp_cache *cache, struct mp_cached *block)
{
    atomic_fetch_add(&cache->leaving, 1);
    mp_cache_remove(cache, block);
    mp_unlock(&cache->lock);
    struct mp_relaxation relaxation = mp_relax();
    CUresult result = block->shelf == MP_SHELF_DEVICE
                          ? mp_cuda.mem_free(block->range.address)
                          : mp_cuda.host_free((void *)(uintptr_t)block->range.address);
    mp_relax_end(relaxation);
    atomic_fetch_sub(&cache->leaving, 1);
    return result;
}

CUresult mp_cache_give_back(struct mp_cache *cache, struct mp_cached *block)
{
    CUresult result = release(cache, block);
    free(block);
    return result;
}

/* The program has freed the block, so if the driver refuses it, only we can try again. */
static bool evict(struct mp_cache *cache, struct mp_cached *block)
{
    const struct mp_context *context = atomic_load(&cache->context);
    CUresult result = release(cache, block);
    /* That error says that the block was freed by a way that we do not see. */
    bool is_gone = result == CUDA_SUCCESS || result == CUDA_ERROR_INVALID_VALUE;
    if (!is_gone) {
        mp_lock(&cache->lock);
        if (atomic_load(&cache->context) == context)
            mp_cache_restore(cache, block);
        mp_unlock(&cache->lock);
    }
    free(block);
    return is_gone;
}

static struct mp_cached *oldest_in(struct mp_link *list)
{
    return mp_list_is_empty(list) ? NULL : mp_cached_of(list->next);
}

static struct mp_cached *any_cached(struct mp_cache *cache)
{
    struct mp_cached *block = oldest_in(&cache->stocks[0].idle);
    block = block ? block : oldest_in(&cache->stocks[1].idle);
    return block ? block : oldest_in(&cache->pending);
}

/* Returns the next block to go, with the cache locked; or NULL. */
static struct mp_cached *lock_surplus(struct mp_cache *cache, uint64_t now)
{
    bool passes_limit = mp_caches_pass_limit(cache->device, 0);
    mp_lock(&cache->lock);
    struct mp_cached *block = passes_limit ? any_cached(cache) : mp_cache_surplus(cache, now);
    if (!block)
        mp_unlock(&cache->lock);
    return block;
}

void mp_cache_shed(struct mp_cache *cache, uint64_t now)
{
    for (struct mp_cached *block; (block = lock_surplus(cache, now));) {
        if (!evict(cache, block))
            return;
    }
}

void mp_cache_shed_if_quiet(struct mp_cache *cache)
{
    uint64_t now = mp_os_nanoseconds();
    while (lock_surplus(cache, now)) {
        mp_unlock(&cache->lock);
        struct mp_cached *block = mp_cache_is_quiet(cache) ? lock_surplus(cache, now) : NULL;
        if (!block || !evict(cache, block))
            return;
    }
}

bool mp_cache_empty(struct mp_cache *cache)
{
    /* Other threads may go on freeing, so stop after what is there now. */
    uint64_t left = atomic_load(&cache->cached_bytes);
    bool had_some = left > 0;
    while (left > 0) {
        mp_lock(&cache->lock);
        struct mp_cached *block = any_cached(cache);
        if (!block) {
            mp_unlock(&cache->lock);
            break;
        }
        left = mp_excess(left, block->range.size);
        if (!evict(cache, block))
            break;
    }
    for (; atomic_load(&cache->leaving) > 0; had_some = true)
        mp_os_sleep(NAP_NANOSECONDS);
    return had_some;
}
