#include "host/owners.h"

#include "host/fences.h"
#include "host/pools.h"
#include "os/error.h"
#include "os/size.h"

/* A CPU that runs ahead of the GPU may have this much pending, or a quarter of what is held. */
#define LEAST_PENDING_BOUND (128 * MP_MIB)

bool mp_host_holds(const void *ptr)
{
    struct mp_host_pool *pool = mp_host_lock_holder(ptr);
    if (pool)
        mp_unlock(&pool->lock);
    return pool != NULL;
}

/* Only a misuse pays for this walk. */
static millpond_status explain_miss(const struct mp_host_slab *slab, const void *ptr,
                                    const char *verb)
{
    const struct mp_range *range = slab->edge->above;
    while (mp_range_end(range) <= (uintptr_t)ptr)
        range = range->above;
    if (range->state != MP_RANGE_LIVE || range->owners == 0)
        return mp_fail_freed(ptr, verb);
    return mp_fail_interior(ptr, range->address, verb);
}

/* Returns the block's pool, locked, or NULL and the cause in *status. */
static struct mp_host_pool *lock_block(const void *ptr, const char *verb,
                                       struct mp_host_block *block, millpond_status *status)
{
    struct mp_host_pool *pool = mp_host_lock_holder(ptr);
    const struct mp_host_slab *slab = pool ? mp_host_slab_at(pool, (uintptr_t)ptr) : NULL;
    if (slab && slab->heap != &pool->heaps[MP_HOST_STAGING]) {
        *block = (struct mp_host_block){slab->heap, mp_heap_find(slab->heap, (uintptr_t)ptr)};
        if (block->range && block->range->owners > 0)
            return pool;
        *status = explain_miss(slab, ptr, verb);
    } else {
        *status = mp_fail_not_ours(ptr, verb);
    }
    if (pool)
        mp_unlock(&pool->lock);
    return NULL;
}

millpond_status mp_host_retain(void *ptr)
{
    struct mp_host_block block;
    millpond_status status = MILLPOND_OK;
    struct mp_host_pool *pool = lock_block(ptr, "retain", &block, &status);
    if (!pool)
        return status;
    block.range->owners++;
    mp_unlock(&pool->lock);
    return MILLPOND_OK;
}

/*
 * Every context can reach host memory, so a stream that names no context may mean the current one
 * as well as the block's.
 */
static CUresult cover_current(struct mp_link *fences, CUstream handle, CUcontext current)
{
    struct mp_stream stream;
    CUresult result = mp_cuda.context_push(current);
    if (result == CUDA_SUCCESS) {
        result = mp_stream_enter(&stream, handle, NULL);
        if (result == CUDA_SUCCESS) {
            result = mp_host_fences_cover(fences, &stream);
            mp_stream_leave(&stream);
        }
        mp_cuda.context_pop(&current);
    }
    return result == CUDA_ERROR_CONTEXT_IS_DESTROYED ? CUDA_SUCCESS : result;
}

static bool is_over_bound(const struct mp_host_pool *pool, uint64_t size)
{
    /* A single block, however large, never makes its own free wait. */
    return pool->context_wide_bytes > 2 * size + mp_max(LEAST_PENDING_BOUND, pool->held_bytes / 4);
}

/* Later frees do not prolong the wait: it ends with the fences that exist now. */
static void pace_any_stream(struct mp_host_pool *pool, uint64_t size)
{
    uint64_t serial = pool->fences_made;
    mp_host_record_context_wide(pool);
    while (is_over_bound(pool, size) && mp_host_poll(pool) == CUDA_SUCCESS &&
           mp_host_await_context_wide(pool) == CUDA_SUCCESS && is_over_bound(pool, size) &&
           mp_host_awaits_context(pool, serial))
        mp_host_nap(pool);
}

/* The lock was dropped to make the fences, so another thread may have freed the block meanwhile. */
static millpond_status give_up(void *ptr, struct mp_link *fences, millpond_stream stream)
{
    struct mp_host_block block;
    millpond_status status = MILLPOND_OK;
    struct mp_host_pool *pool = lock_block(ptr, "free", &block, &status);
    if (!pool)
        return status;
    uint64_t size = block.range->size;
    mp_host_fences_attach(pool, fences, block);
    mp_host_block_drop_owner(pool, block);
    if (stream == MILLPOND_ANY_STREAM)
        pace_any_stream(pool, size);
    mp_unlock(&pool->lock);
    return MILLPOND_OK;
}

/* Once the process is exiting, the driver has taken everything back. */
static millpond_status fail_to_fence(CUresult result)
{
    if (result == CUDA_ERROR_DEINITIALIZED)
        return MILLPOND_OK;
    return mp_driver_fail(result, "free on this stream");
}

millpond_status mp_host_free(void *ptr, millpond_stream stream)
{
    struct mp_host_block block;
    millpond_status status = MILLPOND_OK;
    struct mp_host_pool *pool = lock_block(ptr, "free", &block, &status);
    if (!pool)
        return status;
    struct mp_context *home = atomic_load(&pool->context);
    mp_unlock(&pool->lock);

    struct mp_stream entered;
    CUresult result = mp_stream_enter(&entered, stream, home);
    if (result != CUDA_SUCCESS)
        return fail_to_fence(result);
    struct mp_link fences;
    mp_list_init(&fences);
    result = mp_host_fences_cover(&fences, &entered);
    if (result == CUDA_SUCCESS && entered.pushed && entered.outer_context &&
        mp_stream_is_default(entered.handle))
        result = cover_current(&fences, entered.handle, entered.outer_context);
    status = result == CUDA_SUCCESS ? give_up(ptr, &fences, stream) : fail_to_fence(result);
    mp_host_fences_discard(&fences);
    mp_stream_leave(&entered);
    return status;
}
