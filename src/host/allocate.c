/*
 * A request takes idle memory, then memory whose fences have passed, then a new slab. With no room
 * for one, it trades other contexts' idle slabs, then waits for its pool's fences, then trades any.
 */
#include "host/allocate.h"

#include "host/fences.h"
#include "host/limit.h"
#include "host/pools.h"
#include "host/shrink.h"
#include "host/supply.h"
#include "os/error.h"
#include "os/memory.h"

#define NOT_HERE CUDA_ERROR_OUT_OF_MEMORY

/* A slab is an eighth of what is held, up to this, unless the request is larger. */
#define LARGEST_SHARED_SLAB (64 * MP_MIB)

/* Other threads may take what a round released, and free more. This bounds that race. */
#define MOST_ROUNDS 256

/*
 * To return a slab waits for the GPU, so one that a request has outgrown stays. Its successor is
 * half as large again, or a buffer that grows in small steps would pin the sum of all its sizes.
 */
static uint64_t slab_bytes_for(const struct mp_host_request *request)
{
    const struct mp_host_pool *pool = request->pool;
    uint64_t size = mp_max(request->bytes, mp_min(pool->held_bytes / 8, LARGEST_SHARED_SLAB));
    const struct mp_range *hole = mp_bins_top(&pool->heaps[request->shelf].idle);
    if (hole && mp_host_slab_is_idle(mp_host_slab_at(pool, hole->address)))
        size = mp_max(size, hole->size + hole->size / 2);
    return mp_round_up(size, MP_HUGE_PAGE);
}

static CUresult take_nearby(struct mp_host_request *request)
{
    CUresult result = mp_host_take_idle(request);
    return result == NOT_HERE ? mp_host_take_new(request, slab_bytes_for(request)) : result;
}

/* If the limit has room, it is the system that refused, and every idle slab may help. */
static uint64_t bytes_to_keep(const struct mp_host_request *request)
{
    uint64_t size = mp_round_up(request->bytes, MP_HOST_PAGE);
    return mp_host_room() < size ? mp_excess(mp_host_capacity(), size) : 0;
}

static CUresult take_from_other_pools(struct mp_host_request *request, uint64_t keep_bytes)
{
    mp_unlock(&request->pool->lock);
    CUresult result = mp_host_shrink_others(keep_bytes, request->pool);
    mp_lock(&request->pool->lock);
    return result == CUDA_SUCCESS ? take_nearby(request) : result;
}

/* Polling serves the request from whichever stream finishes first. */
static CUresult take_after_fences(struct mp_host_request *request)
{
    struct mp_host_pool *pool = request->pool;
    uint64_t serial = pool->fences_made;
    bool had_no_room = mp_host_room() < mp_round_up(request->bytes, MP_HOST_PAGE);
    mp_host_record_context_wide(pool);
    for (;;) {
        CUresult result = mp_host_poll(pool);
        /* A fence that cannot be asked would never pass, even if the error reads like NOT_HERE. */
        if (result != CUDA_SUCCESS)
            return result;
        result = mp_host_take_idle(request);
        if (result == NOT_HERE && had_no_room)
            result = mp_host_take_new(request, slab_bytes_for(request));
        if (result != NOT_HERE ||
            !(mp_host_awaits_event(pool, serial) || atomic_load(&mp_host.slabs_in_transit) > 0))
            return result;
        mp_host_nap(pool);
    }
}

static CUresult take_in_exchange(struct mp_host_request *request, uint64_t keep_bytes)
{
    struct mp_host_pool *pool = request->pool;
    CUresult result = mp_host_await_context_wide(pool);
    if (result == CUDA_SUCCESS)
        result = mp_host_take_idle(request);
    if (result != NOT_HERE)
        return result;
    mp_unlock(&pool->lock);
    result = mp_host_shrink(keep_bytes);
    mp_lock(&pool->lock);
    return result == CUDA_SUCCESS ? take_nearby(request) : result;
}

static bool could_fit(const struct mp_host_request *request)
{
    const struct mp_host_pool *pool = request->pool;
    millpond_stats stats = {0};
    mp_host_pool_add_stats(pool, &stats);
    return stats.requested_bytes + stats.padding_bytes + request->bytes <=
           mp_max(pool->held_bytes, mp_host_capacity());
}

static CUresult climb(struct mp_host_request *request)
{
    CUresult result = take_nearby(request);
    for (int round = 0; round < MOST_ROUNDS && result == NOT_HERE && could_fit(request); round++) {
        unsigned changes = atomic_load(&mp_host.changes);
        uint64_t keep_bytes = bytes_to_keep(request);
        result = take_from_other_pools(request, keep_bytes);
        if (result == NOT_HERE)
            result = take_after_fences(request);
        if (result == NOT_HERE)
            result = take_in_exchange(request, keep_bytes);
        if (atomic_load(&mp_host.slabs_in_transit) == 0 && atomic_load(&mp_host.changes) == changes)
            break;
    }
    /* Pinned memory does all that write-combined memory does. */
    if (result == NOT_HERE && request->shelf == MP_HOST_WRITE_COMBINED) {
        request->shelf = MP_HOST_PINNED;
        result = mp_host_take_idle(request);
    }
    return result;
}

static millpond_status fail_out_of_memory(uint64_t bytes)
{
    millpond_stats stats = mp_host_stats();
    uint64_t limit = atomic_load(&mp_host.limit_bytes);
    bool is_held_back = stats.pending_bytes + stats.idle_bytes > 0 && mp_capture_in_progress();
    return mp_fail(MILLPOND_ERROR_OUT_OF_MEMORY,
                   "out of host memory: asked for %s; limit %s; %s held, of which %s in use, %s "
                   "pending and %s idle in partly used slabs%s; the machine has %s",
                   mp_size_format(bytes).text,
                   limit == MILLPOND_NO_LIMIT ? "none" : mp_size_format(limit).text,
                   mp_size_format(stats.held_bytes).text,
                   mp_size_format(stats.requested_bytes + stats.padding_bytes).text,
                   mp_size_format(stats.pending_bytes).text, mp_size_format(stats.idle_bytes).text,
                   is_held_back ? " (a graph capture rules out waiting for the context)" : "",
                   mp_size_format(mp_os_memory_bytes()).text);
}

/* The request's pool is locked, and this unlocks it. */
static millpond_status serve(struct mp_host_request *request, millpond_host_use use, void **ptr)
{
    struct mp_host_pool *pool = request->pool;
    struct mp_choice choice = mp_choose_kind(pool->traits.flags, use, atomic_load(&mp_host.kind));
    CUresult result = NOT_HERE;
    if (choice.kind != MILLPOND_KIND_BY_USE && request->bytes <= MP_LARGEST_RANGE) {
        request->shelf = (enum mp_host_shelf)(choice.kind - MILLPOND_KIND_PINNED);
        result = climb(request);
    }
    if (result == CUDA_SUCCESS)
        *ptr = (void *)(uintptr_t)request->block.range->address;
    mp_unlock(&pool->lock);

    if (result == CUDA_SUCCESS)
        return MILLPOND_OK;
    if (choice.kind == MILLPOND_KIND_BY_USE)
        return mp_fail(MILLPOND_ERROR_UNSUPPORTED, "no zero-copy memory: %s", choice.reason);
    if (result == NOT_HERE)
        return fail_out_of_memory(request->bytes);
    return request->lacks_bookkeeping ? mp_fail_host_memory()
                                      : mp_driver_fail(result, "get host memory");
}

millpond_status mp_host_allocate(void **ptr, uint64_t bytes, millpond_host_use use)
{
    struct mp_host_request request = {.bytes = bytes};
    struct mp_stream whole;
    CUresult result = mp_stream_enter(&whole, MILLPOND_ANY_STREAM, NULL);
    if (result != CUDA_SUCCESS)
        return mp_driver_fail(result, "allocate in this context");
    result = mp_host_pool_lock(whole.key.context, &request.pool);
    millpond_status status = result == CUDA_SUCCESS
                                 ? serve(&request, use, ptr)
                                 : mp_driver_fail(result, "allocate in this context");
    mp_stream_leave(&whole);
    return status;
}
