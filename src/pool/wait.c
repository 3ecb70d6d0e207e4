#include "pool/wait.h"

#include "pool/drain.h"
#include "pool/fence.h"

#include <stdlib.h>

/* A CPU that runs ahead of the GPU may have this much pending, or a quarter of what is held. */
#define LEAST_PENDING_BOUND (128 * MP_MIB)

/* A fence to wait for: through its event, or with none through the whole context. */
struct errand {
    struct mp_fence fence;
    struct mp_event *event;
};

static size_t plan_waits(struct mp_pool *pool, bool whole_context, struct errand *waits)
{
    size_t count = 0;
    MP_LIST_EACH (link, &pool->lanes.in_use) {
        struct mp_lane *lane = mp_lane_of(link);
        const struct mp_mark *mark = mp_timeline_last_mark(&lane->timeline);
        if (lane->capture)
            continue;
        if (whole_context && lane->key.context == atomic_load(&pool->context))
            waits[count++] = (struct errand){{lane, mp_lane_close_fence(lane)}, NULL};
        else if (mark && mp_context_is_alive(lane->key.context))
            waits[count++] = (struct errand){{lane, mark->serial}, mp_event_share(mark->event)};
    }
    return count;
}

static bool must_cover_all_contexts(const struct mp_pool *pool)
{
    return pool->any->timeline.passed < pool->all_contexts_serial;
}

/* Waits for the events, unless an earlier wait has failed with `result`, and drops them. */
static CUresult carry_out(const struct errand *waits, size_t count, CUresult result)
{
    for (size_t i = 0; i < count; i++) {
        if (waits[i].event && result == CUDA_SUCCESS)
            result = mp_cuda.event_synchronize(waits[i].event->handle);
        mp_event_drop(waits[i].event);
    }
    return result;
}

static CUresult wait_for_fences(struct mp_pool *pool)
{
    struct errand *waits = malloc(pool->lanes.count * sizeof *waits);
    if (!waits)
        return MP_NO_HOST_MEMORY;
    bool whole_context = !mp_capture_in_progress();
    size_t count = plan_waits(pool, whole_context, waits);
    bool all_contexts = must_cover_all_contexts(pool);

    mp_unlock(&pool->lock);
    CUresult result = CUDA_SUCCESS;
    if (whole_context)
        result = all_contexts ? mp_contexts_synchronize() : mp_cuda.context_synchronize();
    result = carry_out(waits, count, result);
    mp_lock(&pool->lock);

    for (size_t i = 0; i < count; i++) {
        struct mp_lane *lane = waits[i].fence.lane;
        if (result == CUDA_SUCCESS)
            mp_timeline_pass(&lane->timeline, waits[i].fence.serial);
        else if (lane->awaited > lane->timeline.passed)
            mp_fence_await(mp_open_fence(lane));
    }
    free(waits);
    return result;
}

CUresult mp_pool_wait(struct mp_pool *pool)
{
    mp_pool_drain_all(pool);
    CUresult result = wait_for_fences(pool);
    mp_pool_drain_all(pool);
    mp_pool_poll(pool);
    return result;
}

uint64_t mp_pool_awaitable_bytes(struct mp_pool *pool)
{
    uint64_t bytes = 0;
    MP_LIST_EACH (link, &pool->lanes.in_use) {
        const struct mp_lane *lane = mp_lane_of(link);
        bytes += lane->capture ? 0 : lane->pending_bytes;
    }
    return bytes;
}

void mp_call_fence_batch(struct mp_call *call)
{
    if (mp_cuda.context_record_event && atomic_load(&call->lane->fence_is_due) &&
        !must_cover_all_contexts(call->pool) && !mp_capture_in_progress())
        mp_call_fence(call);
}

/* Waits for the oldest batch, or where batches have no events for the context. */
static bool wait_for_a_batch(struct mp_call *call)
{
    struct mp_pool *pool = call->pool;
    if (mp_capture_in_progress())
        return false;
    const struct mp_mark *oldest = mp_timeline_mark_for(&pool->any->timeline, 0);
    if (!oldest)
        return wait_for_fences(pool) == CUDA_SUCCESS;

    struct errand wait = {{pool->any, oldest->serial}, mp_event_share(oldest->event)};
    mp_unlock(&pool->lock);
    CUresult result = carry_out(&wait, 1, CUDA_SUCCESS);
    mp_lock(&pool->lock);
    if (result == CUDA_SUCCESS)
        mp_timeline_pass(&pool->any->timeline, wait.fence.serial);
    return result == CUDA_SUCCESS;
}

void mp_call_pace_batches(struct mp_call *call, uint64_t size)
{
    struct mp_pool *pool = call->pool;
    struct mp_lane *any = pool->any;
    uint64_t serial = any->timeline.open;
    if (mp_batch_is_full(any, any->open_frees, any->open_bytes))
        mp_call_fence_batch(call);

    /* A single block, however large, never makes its own free wait. */
    uint64_t bound = size + mp_max(LEAST_PENDING_BOUND, pool->held_bytes / 4);
    if (any->pending_bytes > bound)
        mp_lane_poll(pool, any);
    while (any->pending_bytes > bound && any->timeline.passed < serial && wait_for_a_batch(call))
        mp_lane_poll(pool, any);
}
