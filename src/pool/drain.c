#include "pool/drain.h"

/* Small ranges matter only where they border on memory that was given back, so few are seen. */
#define SMALL_RANGE_WEIGHT 16

/* The spans must be prepared. */
static void give_back(struct mp_pool *pool, struct mp_lane *lane, struct mp_range *range)
{
    struct mp_span *span = mp_spans_reclaim(&pool->spans, lane, range);
    mp_span_settle(&pool->spans, span, mp_span_fence(span));
}

/* Gives back the fenced ends of a range. Returns the rest, or NULL if host memory has run out. */
static struct mp_range *give_back_ends(struct mp_pool *pool, struct mp_lane *lane,
                                       struct mp_range *range)
{
    while (mp_spans_prepare(&pool->spans, 2) && mp_heap_prepare(&lane->heap)) {
        struct mp_range *end = mp_heap_part_fenced(&lane->heap, range);
        if (!end)
            return range;
        if (end == range)
            range = range->below;
        give_back(pool, lane, end);
    }
    return NULL;
}

static bool give_back_up_to(struct mp_pool *pool, struct mp_lane *lane, struct mp_range *range,
                            uint64_t last_serial)
{
    range = give_back_ends(pool, lane, range);
    if (range && range->serial <= last_serial)
        give_back(pool, lane, range);
    return range != NULL;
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
    mp_lane_lock(lane);
    const struct mp_bins *idle = &lane->heap.idle;
    struct mp_range *range = mp_bins_top(idle);
    for (int seen = 0; range && idle->bytes > keep_bytes && seen < MP_RANGES_DRAINED;) {
        struct mp_range *next = mp_bins_next_down(idle, range);
        bool is_large = range->size >= MP_LARGE_RANGE;
        seen += is_large ? 1 : SMALL_RANGE_WEIGHT;
        if ((is_large || ends_its_run(range)) && !give_back_up_to(pool, lane, range, last_serial))
            break;
        range = next;
    }
    mp_lane_unlock(lane);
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
    mp_lane_lock(lane);
    uint64_t allowance = mp_lane_allowance(lane);
    bool has_too_much = lane->heap.idle.bytes > allowance;
    mp_lane_unlock(lane);
    /* A stream with little live may be about to go quiet, so it keeps nothing. */
    uint64_t keep_bytes = allowance > 4 * MP_LEAST_ALLOWANCE ? allowance / 2 : 0;
    if (has_too_much)
        drain(pool, lane, keep_bytes, lane->timeline.open - 1);
}

void mp_lane_drain_all(struct mp_pool *pool, struct mp_lane *lane)
{
    if (!may_drain(lane))
        return;
    mp_lane_lock(lane);
    const struct mp_bins *idle = &lane->heap.idle;
    while (idle->bytes > 0 && give_back_up_to(pool, lane, mp_bins_top(idle), lane->timeline.open))
        continue;
    mp_lane_unlock(lane);
}

void mp_pool_drain_parked(struct mp_pool *pool)
{
    struct mp_lane *any = pool->any;
    mp_lane_lock(any);
    while (any->heap.parked && mp_spans_prepare(&pool->spans, 2)) {
        struct mp_span *span = mp_spans_reclaim(&pool->spans, any, mp_heap_unpark(&any->heap));
        mp_span_settle(&pool->spans, span, mp_open_fence(any));
        any->open_frees++;
    }
    mp_lane_unlock(any);
}

void mp_pool_drain_all(struct mp_pool *pool)
{
    mp_pool_drain_parked(pool);
    MP_LIST_EACH (link, &pool->lanes.in_use)
        mp_lane_drain_all(pool, mp_lane_of(link));
}
