#include "pool/loan.h"

/* These keep the cost of a loan from growing with the number of spans. */
#define CANDIDATES_SEEN 8
#define NEIGHBOURS_SEEN 8
#define REFILL_SPANS_SEEN 256

/* Neighbouring spans that are all safe for a lane, and are apart only because their fences are. */
struct series {
    struct mp_span *first;
    uint64_t size;
};

static struct series series_around(struct mp_span *span, const struct mp_lane *lane)
{
    struct mp_span *first = span;
    const struct mp_span *last = span;
    for (int i = 0; i < NEIGHBOURS_SEEN && mp_span_is_safe_for(mp_span_below(first), lane); i++)
        first = mp_span_below(first);
    for (int i = 0; i < NEIGHBOURS_SEEN && mp_span_is_safe_for(mp_span_above(last), lane); i++)
        last = mp_span_above(last);
    return (struct series){first, mp_range_end(&last->range) - first->range.address};
}

static void seek_tighter(const struct mp_bins *bins, const struct mp_lane *lane, uint64_t size,
                         struct series *best)
{
    struct mp_range *range = mp_bins_best_fit(bins, size);
    for (int i = 0; range && range->size < best->size && i < CANDIDATES_SEEN; i++) {
        struct series series = series_around(mp_span_of(range), lane);
        if (series.size >= size && series.size < best->size)
            *best = series;
        range = mp_bins_next_up(bins, range);
    }
}

struct mp_span *mp_lane_best_loan(struct mp_pool *pool, const struct mp_lane *lane, uint64_t size)
{
    struct series best = {NULL, UINT64_MAX};
    if (mp_lane_is_ordered(lane))
        seek_tighter(&lane->own_pending, lane, size, &best);
    seek_tighter(&pool->spans.ready, lane, size, &best);
    return best.first;
}

struct mp_range *mp_lane_borrow(struct mp_pool *pool, struct mp_lane *lane, struct mp_span *span,
                                uint64_t size)
{
    mp_policy_note_loan(&pool->policy, lane);
    uint64_t wanted = mp_policy_loan_size(size, lane->heap.live_bytes);
    while (mp_spans_prepare(&pool->spans, 1) && mp_heap_prepare(&lane->heap)) {
        struct mp_span *next = mp_span_above(span);
        uint64_t loan = mp_min(wanted, span->range.size);
        struct mp_range *idle = mp_span_lend(&pool->spans, span, loan, lane);
        if (idle->size >= size)
            return idle;
        wanted -= loan;
        span = next;
    }
    return NULL;
}

static bool borders_on(const struct mp_span *span, const struct mp_lane *lane)
{
    return mp_span_is_lent_to(mp_span_below(span), lane) ||
           mp_span_is_lent_to(mp_span_above(span), lane);
}

static void refill_from(struct mp_pool *pool, struct mp_lane *lane, const struct mp_bins *bins,
                        uint64_t most_lent, bool anywhere)
{
    struct mp_range *range = mp_bins_from(bins, 0);
    for (int seen = 0; range && seen < REFILL_SPANS_SEEN; seen++) {
        struct mp_range *next = mp_bins_next_up(bins, range);
        if (lane->lent_bytes + range->size > most_lent)
            return;
        if ((anywhere || borders_on(mp_span_of(range), lane)) && mp_heap_prepare(&lane->heap))
            mp_span_lend(&pool->spans, mp_span_of(range), range->size, lane);
        range = next;
    }
}

/*
 * One heap that has every hole packs best. But memory that merges with what a stream frees comes
 * back only behind that stream's fences, so it goes to a stream that is alone, or to one that has
 * the pool's lock to itself and whose fences pass at once.
 */
static bool may_have_everything(struct mp_pool *pool, struct mp_lane *lane)
{
    if (!mp_policy_has_company(&pool->policy))
        return true;
    if (lane->eager_fences || atomic_load(&lane->tolerance) > MP_LEAST_TOLERANCE)
        return false;
    mp_timeline_poll(&lane->timeline);
    return lane->timeline.mark_count == 0;
}

void mp_lane_refill(struct mp_pool *pool, struct mp_lane *lane)
{
    /* Whatever a capture borrows is lost to everyone else until it ends. */
    if (lane->capture)
        return;
    bool everything = may_have_everything(pool, lane);
    mp_lane_lock(lane);
    uint64_t live = lane->heap.live_bytes;
    uint64_t most_lent = live + mp_min(mp_lane_allowance(lane) / 2, 2 * live);
    if (everything)
        most_lent = mp_max(most_lent, mp_policy_working_bytes(&pool->policy));
    if (mp_lane_is_ordered(lane))
        refill_from(pool, lane, &lane->own_pending, most_lent, everything);
    refill_from(pool, lane, &pool->spans.ready, most_lent, everything);
    mp_lane_unlock(lane);
}
