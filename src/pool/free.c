#include "pool/free.h"

#include "os/error.h"
#include "pool/blocks.h"
#include "pool/drain.h"
#include "pool/fence.h"
#include "pool/recorded.h"
#include "pool/wait.h"

/*
 * The block's earlier owners may still be working on its own stream, and nobody has to order a
 * free after those. A free that covers the context covers them, but not a graph.
 */
static struct mp_fence earlier_owners(const struct mp_call *call, const struct mp_block *block)
{
    if (call->lane == call->pool->any && !block->lane->capture)
        return MP_NO_FENCE;
    return (struct mp_fence){block->lane, block->range->serial};
}

/*
 * A graph that is never launched says nothing about what its stream queued before the capture, and
 * a capturing stream cannot be fenced. If it is the block's own stream, its next fence will do.
 */
static struct mp_fence before_the_capture(const struct mp_call *call, const struct mp_block *block)
{
    const struct mp_stream_key *home = &block->lane->key;
    const struct mp_stream_key *key = &call->lane->key;
    if (!call->lane->capture || block->lane->capture == call->lane->capture)
        return MP_NO_FENCE;
    bool is_home = home->kind == MP_STREAM_IDENTIFIED && home->name == key->name &&
                   home->context == key->context;
    return mp_open_fence(is_home ? block->lane : call->pool->any);
}

/* The block leaves its lane when its last owner has gone. */
static bool give_up_claim(struct mp_call *call, const struct mp_block *block)
{
    struct mp_pool *pool = call->pool;
    struct mp_range *range = block->range;
    struct mp_fence own = mp_open_fence(call->lane);
    struct mp_fence earlier = earlier_owners(call, block);
    struct mp_fence before = before_the_capture(call, block);
    if (!mp_spans_prepare(&pool->spans, 2))
        return false;
    if (call->stream.context_is_unknown ||
        (before.lane && call->lane->key.context != pool->any->key.context))
        pool->all_contexts_serial = pool->any->timeline.open;
    if (range->claims || !mp_fence_has_passed(earlier) || before.lane) {
        if (!mp_claims_prepare(&range->claims))
            return false;
        mp_claims_add(range->claims, earlier);
        mp_claims_add(range->claims, before);
        if (--range->claims->owners > 0) {
            mp_claims_add(range->claims, own);
            return true;
        }
    }
    mp_span_settle(&pool->spans, mp_spans_reclaim(&pool->spans, block->lane, range), own);
    return true;
}

/*
 * Blocks from other streams share a fence, as any-stream frees do. A stream that goes quiet strands
 * at most one batch, and only a wait for the pool's own context can recover that. A block with
 * several fences does not linger, since it must pass them in turn.
 */
static bool add_to_batch(struct mp_call *call, const struct mp_block *block)
{
    struct mp_lane *lane = call->lane;
    bool may_linger = lane->key.kind == MP_STREAM_IDENTIFIED &&
                      lane->key.context == call->pool->any->key.context && !lane->eager_fences &&
                      !atomic_load(&lane->fence_is_due) && !block->range->claims &&
                      mp_fence_has_passed(earlier_owners(call, block));
    if (!give_up_claim(call, block))
        return false;
    if (may_linger && !mp_batch_is_full(lane, ++lane->open_frees, lane->open_bytes))
        atomic_store(&lane->fence_is_due, false);
    return true;
}

static bool release(struct mp_call *call, const struct mp_block *block)
{
    struct mp_lane *lane = call->lane;
    if (block->lane != lane || lane == call->pool->any ||
        !mp_heap_free(&lane->heap, block->range->address))
        return add_to_batch(call, block);
    if (mp_lane_free_must_fence(lane))
        mp_fence_await(mp_open_fence(lane));
    return true;
}

/* The next call that names this handle in this capture will be ordered after this point. */
static CUresult mark_free_in_capture(struct mp_call *call)
{
    struct mp_lane *lane = call->lane;
    struct mp_event *event = lane->last_free;
    CUresult result = event ? CUDA_SUCCESS : mp_event_take(lane->key.context, &event);
    if (result != CUDA_SUCCESS)
        return result;
    result = mp_cuda.event_record(event->handle, call->stream.handle);
    if (result == CUDA_SUCCESS)
        lane->last_free = event;
    else if (!lane->last_free)
        mp_event_drop(event);
    return result;
}

static millpond_status free_in_call(struct mp_call *call, void *ptr)
{
    CUresult result = call->lane->capture ? mark_free_in_capture(call) : CUDA_SUCCESS;
    if (result != CUDA_SUCCESS)
        return mp_driver_fail(result, "free in this capture");
    struct mp_block block;
    millpond_status status = mp_block_lock(call->pool, ptr, "free", &block);
    if (status != MILLPOND_OK)
        return status;
    uint64_t size = block.range->size;
    bool released = release(call, &block);
    mp_lane_unlock(block.lane);
    if (!released)
        return mp_fail_host_memory();

    if (call->lane == call->pool->any) {
        call->lane->open_frees++;
        mp_call_pace_batches(call, size);
    }
    return MILLPOND_OK;
}

static millpond_status free_in_its_pool(void *ptr, millpond_stream stream)
{
    struct mp_pool *pool = mp_pool_holding(ptr);
    if (!pool)
        return mp_fail_no_pool(ptr, "free");
    struct mp_call call;
    CUresult result = mp_call_begin_in(&call, stream, pool);
    /* The process is exiting, and the driver has taken everything back. */
    if (result == CUDA_ERROR_DEINITIALIZED)
        return MILLPOND_OK;
    if (result != CUDA_SUCCESS)
        return mp_driver_fail(result, "free on this stream");
    millpond_status status = free_in_call(&call, ptr);
    mp_call_end(&call);
    return status;
}

bool mp_free_visitor(struct mp_lane *lane, uint64_t id, void *ptr, millpond_stream stream)
{
    struct mp_call call = {.pool = lane->pool, .lane = lane};
    bool had_to_queue = mp_pool_lock(call.pool);
    struct mp_block block;
    bool is_freed = mp_lane_has_id(lane, id) && mp_block_try_lock(call.pool, ptr, &block);
    if (is_freed) {
        if (had_to_queue)
            mp_lane_note_queueing(lane);
        is_freed = release(&call, &block);
        mp_lane_unlock(block.lane);
    }
    mp_unlock(&call.pool->lock);
    if (is_freed && atomic_load(&lane->fence_is_due))
        mp_fence_after_free(stream);
    return is_freed;
}

millpond_status mp_free(void *ptr, millpond_stream stream)
{
    struct mp_watch watch = mp_watch_call(stream);
    return mp_watched_owner(&watch, free_in_its_pool(ptr, stream), MP_RECORD_FREE, ptr);
}

void mp_pace_after_parking(struct mp_pool *pool, uint64_t size)
{
    struct mp_call call;
    if (mp_call_begin_in(&call, MILLPOND_ANY_STREAM, pool) != CUDA_SUCCESS)
        return;
    mp_call_fence_batch(&call);
    mp_call_pace_batches(&call, size);
    mp_call_end(&call);
}

void mp_fence_after_free(millpond_stream stream)
{
    struct mp_call call;
    if (mp_call_begin(&call, stream) != CUDA_SUCCESS)
        return;
    if (mp_lane_is_ordered(call.lane))
        mp_fence_await(mp_open_fence(call.lane));
    mp_call_end(&call);
}
