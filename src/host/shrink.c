#include "host/shrink.h"

#include "host/fences.h"
#include "host/pools.h"

static bool holds_more_than(uint64_t bytes)
{
    return atomic_load(&mp_host.held_bytes) > bytes;
}

static CUresult release(struct mp_host_pool *pool, struct mp_host_slab *slab)
{
    if (slab->origin != MP_SLAB_PAGES && mp_capture_in_progress())
        return CUDA_SUCCESS;
    const struct mp_context *context = atomic_load(&pool->context);
    uint64_t size = slab->size;
    mp_host_slab_remove(pool, slab);
    pool->driver_calls++;

    atomic_fetch_add(&mp_host.slabs_in_transit, 1);
    mp_unlock(&pool->lock);
    CUresult result = mp_host_slab_release(slab);
    mp_lock(&pool->lock);

    bool is_alive = atomic_load(&pool->context) == context;
    if (result != CUDA_SUCCESS && is_alive && mp_heap_prepare(slab->heap))
        mp_host_slab_enter(pool, slab);
    else
        atomic_fetch_sub(&mp_host.held_bytes, size);
    if (result != CUDA_SUCCESS && !is_alive)
        mp_host_slab_forget(slab);
    atomic_fetch_sub(&mp_host.slabs_in_transit, 1);
    return result;
}

static CUresult release_idle(struct mp_host_pool *pool, uint64_t keep_bytes)
{
    CUresult result = CUDA_SUCCESS;
    mp_host_poll(pool);
    struct mp_host_slab *slab = mp_host_slab_after(pool, 0);
    while (slab && result == CUDA_SUCCESS && holds_more_than(keep_bytes)) {
        uint64_t address = slab->node.address;
        if (mp_host_slab_is_idle(slab))
            result = release(pool, slab);
        slab = mp_host_slab_after(pool, address);
    }
    return result;
}

static CUresult release_pending(struct mp_host_pool *pool, uint64_t keep_bytes)
{
    uint64_t serial = pool->fences_made;
    CUresult result = mp_host_await_context_wide(pool);
    while (result == CUDA_SUCCESS && (result = mp_host_poll(pool)) == CUDA_SUCCESS &&
           mp_host_awaits_event(pool, serial))
        mp_host_nap(pool);
    return result == CUDA_SUCCESS ? release_idle(pool, keep_bytes) : result;
}

static CUresult visit_pools(CUresult (*step)(struct mp_host_pool *, uint64_t), uint64_t keep_bytes,
                            const struct mp_host_pool *spared)
{
    for (struct mp_host_pool *pool = mp_host_pools(); pool; pool = pool->older) {
        struct mp_context *context = mp_host_living_context(pool);
        if (!context || pool == spared || !holds_more_than(keep_bytes))
            continue;
        struct mp_stream whole;
        CUresult result = mp_stream_enter(&whole, MILLPOND_ANY_STREAM, context);
        if (result == CUDA_SUCCESS) {
            mp_lock(&pool->lock);
            if (atomic_load(&pool->context) == context)
                result = step(pool, keep_bytes);
            mp_unlock(&pool->lock);
            mp_stream_leave(&whole);
        }
        if (result != CUDA_SUCCESS && result != CUDA_ERROR_CONTEXT_IS_DESTROYED)
            return result;
    }
    return CUDA_SUCCESS;
}

CUresult mp_host_shrink_others(uint64_t keep_bytes, const struct mp_host_pool *spared)
{
    return visit_pools(release_idle, keep_bytes, spared);
}

CUresult mp_host_shrink(uint64_t keep_bytes)
{
    CUresult result = visit_pools(release_idle, keep_bytes, NULL);
    return result == CUDA_SUCCESS ? visit_pools(release_pending, keep_bytes, NULL) : result;
}
