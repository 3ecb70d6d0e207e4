#include "pool/fence.h"

#include "pool/drain.h"

/*
 * Streams stop maturing while the mature ones keep this much unfenced beyond their live bytes.
 * Since a dead stream's share is lost until a context-wide wait, this bounds what they strand.
 */
#define UNFENCED_BUDGET (256 * MP_MIB)
/* Each counts as at least this, which bounds their number too. */
#define LEAST_UNFENCED (256 * MP_KIB)
/* A stream that has lived through this many youths is not made to pay for the dead any longer. */
#define MOST_TIMES_HELD_BACK 24

static void update_timeline(struct mp_pool *pool, struct mp_lane *lane)
{
    /* A stream may be of another context, whose death ends its work and its events. */
    bool is_guest = lane->key.context != atomic_load(&pool->context);
    if ((lane->capture && atomic_load(&lane->capture->graph_is_gone)) ||
        (is_guest && !mp_context_is_alive(lane->key.context)))
        mp_timeline_pass(&lane->timeline, mp_lane_close_fence(lane));
    else
        mp_timeline_poll(&lane->timeline);
}

bool mp_lane_poll(struct mp_pool *pool, struct mp_lane *lane)
{
    uint64_t ready_bytes = pool->spans.ready.bytes;
    if (lane->capture)
        mp_lane_drain_all(pool, lane);
    bool progress = pool->spans.ready.bytes > ready_bytes;
    if (lane->awaited > lane->timeline.passed)
        update_timeline(pool, lane);

    while (!mp_list_is_empty(&lane->closed_spans)) {
        struct mp_span *span = mp_span_of_link(lane->closed_spans.next);
        if (!mp_fence_has_passed(mp_span_fence(span)))
            break;
        mp_span_loosen(&pool->spans, span);
        mp_span_settle(&pool->spans, span, MP_NO_FENCE);
        progress = true;
    }
    return progress;
}

void mp_pool_poll(struct mp_pool *pool)
{
    MP_LIST_EACH (link, &pool->lanes.in_use)
        mp_lane_poll(pool, mp_lane_of(link));
}

static bool may_mature(struct mp_pool *pool)
{
    uint64_t unfenced = 0;
    MP_LIST_EACH (link, &pool->lanes.in_use) {
        struct mp_lane *lane = mp_lane_of(link);
        mp_lane_lock(lane);
        uint64_t bytes =
            mp_excess(lane->heap.unfenced_bytes + lane->open_bytes, lane->heap.live_bytes);
        unfenced += lane->eager_fences ? 0 : mp_max(bytes, LEAST_UNFENCED);
        mp_lane_unlock(lane);
    }
    return unfenced < mp_max(UNFENCED_BUDGET, pool->held_bytes / 8);
}

/* Counts a fence of a young stream. Without an id a stream stays young. */
static void grow_older(struct mp_pool *pool, struct mp_lane *lane)
{
    unsigned left = lane->eager_fences - 1;
    if (left == 0 && (lane->key.kind != MP_STREAM_IDENTIFIED ||
                      (++lane->times_held_back < MOST_TIMES_HELD_BACK && !may_mature(pool))))
        left = MP_YOUNG_FENCES;
    mp_lane_lock(lane);
    lane->eager_fences = left;
    mp_lane_unlock(lane);
}

static struct mp_event *record(const struct mp_stream *stream)
{
    struct mp_context *context = stream->key.context;
    struct mp_event *event = NULL;
    if (mp_event_take(context, &event) != CUDA_SUCCESS)
        return NULL;
    CUresult result = stream->key.kind == MP_STREAM_ANY
                          ? mp_cuda.context_record_event(context->handle, event->handle)
                          : mp_cuda.event_record(event->handle, stream->handle);
    if (result == CUDA_SUCCESS)
        return event;
    mp_event_drop(event);
    return NULL;
}

void mp_call_fence(struct mp_call *call)
{
    struct mp_pool *pool = call->pool;
    struct mp_lane *lane = call->lane;
    if (lane->eager_fences && mp_lane_is_ordered(lane))
        grow_older(pool, lane);
    uint64_t serial = mp_lane_close_fence(lane);
    if (mp_policy_has_company(&pool->policy))
        mp_lane_relieve(pool, lane);
    mp_lane_note_fence(lane);

    /* Recording takes the driver's own lock, and blocks if the stream's queue is full. */
    mp_unlock(&pool->lock);
    struct mp_event *event = record(&call->stream);
    mp_lock(&pool->lock);

    if (event) {
        pool->fences++;
        mp_timeline_mark(&lane->timeline, serial, event);
        return;
    }
    mp_fence_await(mp_open_fence(lane));
    /* The next stream to get this handle would have nothing to catch up with. */
    if (lane->key.kind == MP_STREAM_ANONYMOUS)
        lane->is_orphan = true;
}

static CUresult wait_on_device(struct mp_call *call, struct mp_event *event)
{
    mp_event_share(event);
    mp_unlock(&call->pool->lock);
    CUresult result = mp_cuda.stream_wait_event(call->stream.handle, event->handle, 0);
    mp_event_drop(event);
    mp_lock(&call->pool->lock);
    return result;
}

CUresult mp_call_catch_up(struct mp_call *call)
{
    const struct mp_lane *lane = call->lane;
    const struct mp_mark *mark = mp_timeline_last_mark(&lane->timeline);
    if (lane->key.kind == MP_STREAM_ANONYMOUS && mark)
        return wait_on_device(call, mark->event);
    return lane->last_free ? wait_on_device(call, lane->last_free) : CUDA_SUCCESS;
}

/* Settles a loose span on `fence`, but queues it for its other fences first. */
static void settle_last_on(struct mp_spans *spans, struct mp_span *span, struct mp_fence fence)
{
    fence = mp_claims_fold(span->claims, fence);
    struct mp_fence other = mp_claims_take(span->claims);
    if (other.lane)
        mp_claims_add(span->claims, fence);
    mp_span_settle(spans, span, other.lane ? other : fence);
}

/* Moves the last spans of a list to the front of `into`, and returns how many more may follow. */
static size_t take_last(struct mp_link *into, struct mp_link *list, size_t most)
{
    for (; most > 0 && !mp_list_is_empty(list); most--) {
        struct mp_link *last = list->previous;
        mp_list_remove(last);
        mp_list_append(into->next, last);
    }
    return most;
}

void mp_lane_gather(struct mp_pool *pool, struct mp_lane *lane, size_t most)
{
    struct mp_link left;
    mp_list_init(&left);
    take_last(&left, &lane->closed_spans, take_last(&left, &lane->open_spans, most));
    while (!mp_list_is_empty(&left)) {
        struct mp_span *span = mp_span_of_link(left.next);
        if (span->claims) {
            mp_span_loosen(&pool->spans, span);
            settle_last_on(&pool->spans, span, mp_span_fence(span));
        } else {
            mp_span_gather(&pool->spans, span, lane);
        }
    }
}

/* The mark that would release the first of the lane's pending spans, or NULL. */
static const struct mp_mark *first_mark(const struct mp_lane *lane)
{
    if (mp_list_is_empty(&lane->closed_spans))
        return NULL;
    const struct mp_span *first = mp_span_of_link(lane->closed_spans.next);
    return mp_timeline_mark_for(&lane->timeline, first->range.serial);
}

static struct mp_lane *best_to_follow(struct mp_pool *pool, const struct mp_lane *follower)
{
    struct mp_lane *best = NULL;
    MP_LIST_EACH (link, &pool->lanes.in_use) {
        struct mp_lane *lane = mp_lane_of(link);
        if (lane != follower && first_mark(lane) &&
            (!best || lane->pending_bytes > best->pending_bytes))
            best = lane;
    }
    return best;
}

bool mp_call_follow(struct mp_call *call)
{
    struct mp_spans *spans = &call->pool->spans;
    struct mp_lane *leader = best_to_follow(call->pool, call->lane);
    if (!leader)
        return false;
    struct mp_mark mark = *first_mark(leader);
    if (wait_on_device(call, mark.event) != CUDA_SUCCESS)
        return false;

    /* Our open fence will be recorded after that wait, so it can stand in for the leader's. */
    while (!mp_list_is_empty(&leader->closed_spans)) {
        struct mp_span *span = mp_span_of_link(leader->closed_spans.next);
        if (span->range.serial > mark.serial)
            break;
        mp_span_loosen(spans, span);
        settle_last_on(spans, span, mp_open_fence(call->lane));
    }
    return true;
}
