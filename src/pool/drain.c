#include "pool/drain.h"

/* A drain looks at this many small ranges, in case they border on memory that it gave back. */
#define SMALL_RANGES_SEEN 32
#define REFILL_SPANS_SEEN 128

/* The lane is locked. One with little live keeps nothing, since it may be about to go quiet. */
static uint64_t bytes_worth_keeping(const struct mp_lane *lane)
{
    uint64_t bytes = mp_lane_tolerated_bytes(lane) / 2;
    return bytes > 2 * MP_IDLE_ALLOWANCE ? bytes : 0;
}

static bool give_back(struct mp_pool *pool, struct mp_lane *lane, struct mp_range *range)
{
    if (!mp_spans_prepare(&pool->spans, 2))
        return false;
    struct mp_span *span = mp_spans_reclaim(&pool->spans, lane, range);
    mp_span_settle(&pool->spans, span, mp_span_fence(span));
    return true;
}

/* A capture could not take back what it gave up, so it keeps its heap until it ends. */
static bool may_drain(const struct mp_lane *lane)
{
    return lane->lent_bytes > 0 && (!lane->capture || mp_capture_has_ended(lane->capture));
}

static bool ends_its_run(const struct mp_range *range)
{
    return range->below->state == MP_RANGE_EDGE || range->above->state == MP_RANGE_EDGE;
}

static void drain(struct mp_pool *pool, struct mp_lane *lane, uint64_t keep_bytes,
                  uint64_t last_serial)
{
    if (!may_drain(lane))
        return;
    mp_lock(&lane->lock);
    const struct mp_bins *idle = &lane->heap.idle;
    struct mp_range *range = mp_bins_top(idle);
    for (int small = 0; range && idle->bytes > keep_bytes && small < SMALL_RANGES_SEEN;) {
        struct mp_range *next = mp_bins_next_down(idle, range);
        bool is_large = range->size >= MP_LARGE_RANGE;
        small += !is_large;
        if (range->serial <= last_serial && (is_large || ends_its_run(range)) &&
            !give_back(pool, lane, range))
            break;
        range = next;
    }
    mp_unlock(&lane->lock);
}

void mp_lane_drain(struct mp_pool *pool, struct mp_lane *lane)
{
    drain(pool, lane, 0, lane->timeline.open);
}

void mp_lane_drain_fenced(struct mp_pool *pool, struct mp_lane *lane)
{
    drain(pool, lane, 0, lane->timeline.open - 1);
}

void mp_lane_relieve(struct mp_pool *pool, struct mp_lane *lane)
{
    mp_lock(&lane->lock);
    bool overfull = mp_lane_is_overfull(lane);
    uint64_t keep_bytes = bytes_worth_keeping(lane);
    mp_unlock(&lane->lock);
    if (overfull)
        drain(pool, lane, keep_bytes, lane->timeline.open);
}

void mp_lane_drain_all(struct mp_pool *pool, struct mp_lane *lane)
{
    if (!may_drain(lane))
        return;
    mp_lock(&lane->lock);
    const struct mp_bins *idle = &lane->heap.idle;
    while (idle->bytes > 0 && give_back(pool, lane, mp_bins_top(idle)))
        continue;
    mp_unlock(&lane->lock);
}

void mp_pool_drain_all(struct mp_pool *pool)
{
    MP_LIST_EACH (link, &pool->lanes.in_use)
        mp_lane_drain_all(pool, mp_lane_of(link));
}

static bool borders_on(const struct mp_span *span, const struct mp_lane *lane)
{
    return mp_span_is_lent_to(mp_span_below(span), lane) ||
           mp_span_is_lent_to(mp_span_above(span), lane);
}

static void refill_from(struct mp_spans *spans, struct mp_lane *lane, const struct mp_bins *bins)
{
    struct mp_range *range = mp_bins_from(bins, 0);
    for (int seen = 0; range && seen < REFILL_SPANS_SEEN; seen++) {
        struct mp_range *next = mp_bins_next_up(bins, range);
        if (lane->heap.idle.bytes + range->size > mp_lane_tolerated_bytes(lane) / 2)
            return;
        if (borders_on(mp_span_of(range), lane) && mp_heap_prepare(&lane->heap))
            mp_span_lend(spans, mp_span_of(range), range->size, lane);
        range = next;
    }
}

void mp_lane_refill(struct mp_pool *pool, struct mp_lane *lane)
{
    /* Whatever a capture borrows is lost to everyone else until it ends. */
    if (lane->capture)
        return;
    mp_lock(&lane->lock);
    if (mp_lane_is_ordered(lane))
        refill_from(&pool->spans, lane, &lane->own_pending);
    refill_from(&pool->spans, lane, &pool->spans.ready);
    mp_unlock(&lane->lock);
}
