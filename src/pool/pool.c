#include "pool/pool.h"

#include "os/os.h"
#include "pool/addresses.h"
#include "pool/drain.h"
#include "pool/fence.h"
#include "pool/start.h"

#define FEWEST_LANES_SWEPT 64

/* Readers take no lock. Whoever gives a pool to a context takes this one first. */
static _Atomic(struct mp_pool *) pools;
static struct mp_lock pools_lock;

struct mp_pool *mp_pools(void)
{
    return atomic_load(&pools);
}

/* The context's work has ended and its slabs are gone. Pages outlive it, and are ours to return. */
static void bury(struct mp_pool *pool)
{
    mp_addresses_release_all(pool);
    MP_LIST_EACH (link, &pool->lanes.in_use)
        mp_lanes_retire(&pool->lanes, mp_lane_of(link));
    mp_captures_update(atomic_load(&pool->context));
    mp_device_refund(pool->device, pool->held_bytes);
    pool->held_bytes = 0;
    pool->policy = (struct mp_policy){0};
    atomic_store(&pool->context, NULL);
}

struct mp_context *mp_pool_living_context(struct mp_pool *pool)
{
    struct mp_context *context = atomic_load(&pool->context);
    if (!context || mp_context_is_alive(context))
        return context;
    mp_lock(&pool->lock);
    if (atomic_load(&pool->context) == context)
        bury(pool);
    mp_unlock(&pool->lock);
    return NULL;
}

static struct mp_pool *find(const struct mp_context *context)
{
    struct mp_pool *pool = mp_pools();
    while (pool && atomic_load(&pool->context) != context)
        pool = pool->older;
    return pool;
}

struct mp_pool *mp_current_pool(void)
{
    CUcontext current = NULL;
    if (mp_cuda.context_get_current(&current) != CUDA_SUCCESS)
        return NULL;
    for (struct mp_pool *pool = mp_pools(); pool; pool = pool->older) {
        struct mp_context *context = atomic_load(&pool->context);
        if (context && context->handle == current && mp_context_is_alive(context))
            return pool;
    }
    return NULL;
}

static struct mp_pool *find_or_make_unused(struct mp_device *device)
{
    struct mp_pool *unused = NULL;
    for (struct mp_pool *pool = mp_pools(); pool; pool = pool->older) {
        if (pool->device == device && !mp_pool_living_context(pool))
            unused = pool;
    }
    if (unused)
        return unused;
    struct mp_pool *pool = mp_os_aligned_new(sizeof *pool);
    if (!pool)
        return NULL;
    pool->device = device;
    pool->older = mp_pools();
    mp_lanes_init(&pool->lanes, pool);
    atomic_store(&pools, pool);
    return pool;
}

static CUresult assign(struct mp_pool *pool, struct mp_context *context)
{
    CUresult result = mp_pages_init(&pool->pages, context->device);
    if (result != CUDA_SUCCESS)
        return result;
    struct mp_stream_key any = {.kind = MP_STREAM_ANY, .context = context};
    pool->any = mp_lanes_add(&pool->lanes, &any);
    if (!pool->any)
        return MP_NO_HOST_MEMORY;
    pool->sweep_at = FEWEST_LANES_SWEPT;
    atomic_store(&pool->context, context);
    return CUDA_SUCCESS;
}

static CUresult pool_of(struct mp_context *context, struct mp_pool **pool)
{
    *pool = find(context);
    if (*pool)
        return CUDA_SUCCESS;
    CUresult result = CUDA_SUCCESS;
    mp_lock(&pools_lock);
    *pool = find(context);
    if (!*pool) {
        *pool = find_or_make_unused(mp_device(context->device));
        result = MP_NO_HOST_MEMORY;
        if (*pool) {
            mp_lock(&(*pool)->lock);
            result = assign(*pool, context);
            mp_unlock(&(*pool)->lock);
        }
    }
    mp_unlock(&pools_lock);
    return result;
}

static uint64_t live_bytes_of(struct mp_lane *lane)
{
    mp_lane_lock(lane);
    uint64_t bytes = lane->heap.live_bytes - lane->heap.parked_bytes;
    mp_lane_unlock(lane);
    return bytes;
}

uint64_t mp_pool_live_bytes(struct mp_pool *pool)
{
    uint64_t bytes = 0;
    MP_LIST_EACH (link, &pool->lanes.in_use)
        bytes += live_bytes_of(mp_lane_of(link));
    return bytes;
}

void mp_pool_sweep(struct mp_pool *pool)
{
    MP_LIST_EACH (link, &pool->lanes.in_use) {
        struct mp_lane *lane = mp_lane_of(link);
        if (lane == pool->any || lane->users > 0 || live_bytes_of(lane) > 0)
            continue;
        mp_lane_drain_all(pool, lane);
        mp_lane_poll(pool, lane);
        if (lane->lent_bytes == 0 && lane->pending_bytes == 0 &&
            lane->awaited <= lane->timeline.passed)
            mp_lanes_retire(&pool->lanes, lane);
    }
    mp_captures_update(atomic_load(&pool->context));
    pool->sweep_at = mp_max(FEWEST_LANES_SWEPT, 2 * pool->lanes.count);
}

static CUresult add_lane(struct mp_call *call)
{
    struct mp_pool *pool = call->pool;
    struct mp_capture *capture = NULL;
    if (call->stream.key.kind == MP_STREAM_CAPTURING) {
        CUresult result = mp_capture_join(&call->stream, &capture);
        if (result != CUDA_SUCCESS)
            return result;
    }
    if (pool->lanes.count >= pool->sweep_at)
        mp_pool_sweep(pool);
    call->lane = mp_lanes_add(&pool->lanes, &call->stream.key);
    if (!call->lane) {
        mp_capture_drop(capture);
        return MP_NO_HOST_MEMORY;
    }
    call->lane->capture = capture;
    /* The lane, and with it its event, must stay until the graph is gone. */
    if (capture)
        mp_fence_await(mp_open_fence(call->lane));
    return CUDA_SUCCESS;
}

static CUresult use_lane(struct mp_call *call)
{
    const struct mp_stream_key *key = &call->stream.key;
    if (key->kind == MP_STREAM_ANY)
        mp_pool_drain_parked(call->pool);
    call->lane = mp_lanes_find(&call->pool->lanes, key);
    CUresult result = call->lane ? CUDA_SUCCESS : add_lane(call);
    if (result != CUDA_SUCCESS)
        return result;
    if (key->kind == MP_STREAM_IDENTIFIED && key->context == atomic_load(&call->pool->context))
        mp_lane_publish(call->lane);
    call->lane->users++;
    result = mp_call_catch_up(call);
    call->lane->users -= result != CUDA_SUCCESS;
    return result;
}

/* The stream has been entered, and is left again on failure. */
static CUresult enter_pool(struct mp_call *call, const struct mp_context *context)
{
    bool had_to_queue = mp_pool_lock(call->pool);
    CUresult result = atomic_load(&call->pool->context) == context
                          ? use_lane(call)
                          : CUDA_ERROR_CONTEXT_IS_DESTROYED;
    if (result != CUDA_SUCCESS) {
        mp_unlock(&call->pool->lock);
        mp_stream_leave(&call->stream);
    } else if (had_to_queue) {
        mp_lane_note_queueing(call->lane);
    }
    return result;
}

CUresult mp_call_begin(struct mp_call *call, CUstream stream)
{
    CUresult result = mp_stream_enter(&call->stream, stream, NULL);
    if (result != CUDA_SUCCESS)
        return result;
    result = pool_of(call->stream.key.context, &call->pool);
    if (result != CUDA_SUCCESS) {
        mp_stream_leave(&call->stream);
        return result;
    }
    return enter_pool(call, call->stream.key.context);
}

CUresult mp_call_begin_in(struct mp_call *call, CUstream stream, struct mp_pool *pool)
{
    struct mp_context *context = mp_pool_living_context(pool);
    if (!context)
        return CUDA_ERROR_CONTEXT_IS_DESTROYED;
    call->pool = pool;
    CUresult result = mp_stream_enter(&call->stream, stream, context);
    return result == CUDA_SUCCESS ? enter_pool(call, context) : result;
}

void mp_call_end(struct mp_call *call)
{
    if (mp_lane_is_ordered(call->lane) &&
        atomic_load_explicit(&call->lane->fence_is_due, memory_order_relaxed))
        mp_call_fence(call);
    call->lane->users--;
    mp_unlock(&call->pool->lock);
    mp_stream_leave(&call->stream);
}
