#include "pool/spans.h"

#include <stdlib.h>

#define MOST_SPARE 64

static void keep_spare(struct mp_spans *spans, struct mp_span *span)
{
    span->range.above = spans->spare ? &spans->spare->range : NULL;
    spans->spare = span;
    spans->spare_count++;
}

bool mp_spans_prepare(struct mp_spans *spans, size_t count)
{
    while (spans->spare_count < count) {
        struct mp_span *span = malloc(sizeof *span);
        if (!span)
            return false;
        keep_spare(spans, span);
    }
    return true;
}

struct mp_span *mp_spans_add(struct mp_spans *spans, uint64_t address, uint64_t size)
{
    MP_ASSERT(spans && spans->spare);
    struct mp_span *span = spans->spare;
    spans->spare = mp_span_above(span);
    spans->spare_count--;
    *span = (struct mp_span){.range = {.address = address, .size = size, .state = MP_SPAN_LOOSE},
                             .node = {.address = address}};
    mp_tree_insert(&spans->by_address, &span->node);
    return span;
}

void mp_spans_remove(struct mp_spans *spans, struct mp_span *span)
{
    mp_span_loosen(spans, span);
    mp_tree_remove(&spans->by_address, &span->node);
    free(span->claims);
    if (spans->spare_count < MOST_SPARE)
        keep_spare(spans, span);
    else
        free(span);
}

static struct mp_span *span_of_node(struct mp_node *node)
{
    return node ? MP_CONTAINER(node, struct mp_span, node) : NULL;
}

struct mp_span *mp_spans_at(const struct mp_spans *spans, uint64_t address)
{
    struct mp_span *span = span_of_node(mp_tree_floor(spans->by_address, address));
    return span && address < mp_range_end(&span->range) ? span : NULL;
}

struct mp_span *mp_spans_before(const struct mp_spans *spans, uint64_t address)
{
    return span_of_node(mp_tree_floor(spans->by_address, address - 1));
}

struct mp_span *mp_spans_from(const struct mp_spans *spans, uint64_t address)
{
    return span_of_node(mp_tree_ceiling(spans->by_address, address));
}

/* The bins that a span belongs in, or NULL. */
static struct mp_bins *bins_for(struct mp_spans *spans, const struct mp_span *span)
{
    switch (span->range.state) {
    case MP_SPAN_VACANT:
    case MP_SPAN_ALIAS:
        return &spans->gaps;
    case MP_SPAN_READY:
        return &spans->ready;
    case MP_SPAN_PENDING:
        return span->claims ? NULL : &span->lane->own_pending;
    default:
        return NULL;
    }
}

static bool is_open(const struct mp_span *span)
{
    return span->range.serial == span->lane->timeline.open;
}

void mp_span_loosen(struct mp_spans *spans, struct mp_span *span)
{
    struct mp_bins *bins = bins_for(spans, span);
    if (bins)
        mp_bins_remove(bins, &span->range);
    if (span->range.state == MP_SPAN_PENDING || span->range.state == MP_SPAN_ALIAS)
        mp_list_remove(&span->link);
    if (span->range.state == MP_SPAN_ALIAS)
        spans->alias_bytes -= span->range.size;
    if (span->range.state == MP_SPAN_PENDING) {
        MP_ASSERT(span->lane);
        spans->pending_bytes -= span->range.size;
        span->lane->pending_bytes -= span->range.size;
        span->lane->open_bytes -= is_open(span) ? span->range.size : 0;
    }
    span->range.state = MP_SPAN_LOOSE;
}

/* Returns the part from `address` up. Both parts keep the state, and the place in a list. */
static struct mp_span *split(struct mp_spans *spans, struct mp_span *span, uint64_t address)
{
    struct mp_bins *bins = bins_for(spans, span);
    if (bins)
        mp_bins_remove(bins, &span->range);
    struct mp_span *upper = mp_spans_add(spans, address, mp_range_end(&span->range) - address);
    span->range.size -= upper->range.size;
    upper->range.state = span->range.state;
    upper->range.serial = span->range.serial;
    upper->lane = span->lane;
    upper->in_slab = span->in_slab;

    upper->range.below = &span->range;
    upper->range.above = span->range.above;
    if (span->range.above)
        span->range.above->below = &upper->range;
    span->range.above = &upper->range;

    if (span->range.state == MP_SPAN_PENDING)
        mp_list_append(span->link.next, &upper->link);
    if (bins) {
        mp_bins_insert(bins, &span->range);
        mp_bins_insert(bins, &upper->range);
    }
    return upper;
}

struct mp_span *mp_span_loosen_part(struct mp_spans *spans, struct mp_span *span, uint64_t address,
                                    uint64_t size)
{
    MP_ASSERT(!span->claims && address + size <= mp_range_end(&span->range));
    if (address > span->range.address)
        span = split(spans, span, address);
    if (size < span->range.size)
        split(spans, span, address + size);
    mp_span_loosen(spans, span);
    return span;
}

/* `lower`, which is loose, takes over the span above it, and the later of their serials. */
static void absorb(struct mp_spans *spans, struct mp_span *lower)
{
    struct mp_span *upper = mp_span_above(lower);
    lower->range.size += upper->range.size;
    lower->range.serial = mp_max(lower->range.serial, upper->range.serial);
    lower->range.above = upper->range.above;
    if (upper->range.above)
        upper->range.above->below = &lower->range;
    mp_spans_remove(spans, upper);
}

static bool can_merge(const struct mp_span *span, const struct mp_span *neighbour,
                      enum mp_span_state state)
{
    return neighbour && neighbour->range.state == state && neighbour->lane == span->lane &&
           neighbour->range.serial == span->range.serial && !neighbour->claims && !span->claims;
}

/* Gives a loose span a state and a fence, merged with its like. Lists are left to the caller. */
static struct mp_span *file(struct mp_spans *spans, struct mp_span *span, enum mp_span_state state,
                            struct mp_fence fence)
{
    span->lane = fence.lane;
    span->range.serial = fence.serial;
    if (can_merge(span, mp_span_above(span), state))
        absorb(spans, span);
    if (can_merge(span, mp_span_below(span), state)) {
        span = mp_span_below(span);
        mp_span_loosen(spans, span);
        absorb(spans, span);
    }
    span->range.state = (uint8_t)state;
    struct mp_bins *bins = bins_for(spans, span);
    if (bins)
        mp_bins_insert(bins, &span->range);
    return span;
}

struct mp_span *mp_span_vacate(struct mp_spans *spans, struct mp_span *span)
{
    return file(spans, span, MP_SPAN_VACANT, MP_NO_FENCE);
}

static struct mp_span *make_pending(struct mp_spans *spans, struct mp_span *span,
                                    struct mp_fence fence)
{
    /* To wait for a slightly later fence is safe, and keeps the list in order in O(1). */
    struct mp_lane *lane = fence.lane;
    if (!mp_list_is_empty(&lane->closed_spans)) {
        const struct mp_span *last = mp_span_of_link(lane->closed_spans.previous);
        fence.serial = mp_max(fence.serial, last->range.serial);
    }
    mp_fence_await(fence);
    span = file(spans, span, MP_SPAN_PENDING, fence);
    mp_list_append(is_open(span) ? &lane->open_spans : &lane->closed_spans, &span->link);
    spans->pending_bytes += span->range.size;
    lane->pending_bytes += span->range.size;
    lane->open_bytes += is_open(span) ? span->range.size : 0;
    return span;
}

struct mp_span *mp_span_settle(struct mp_spans *spans, struct mp_span *span, struct mp_fence fence)
{
    fence = mp_claims_fold(span->claims, fence);
    if (mp_fence_has_passed(fence))
        fence = mp_claims_take(span->claims);
    mp_claims_tidy(&span->claims);
    if (!fence.lane)
        return file(spans, span, MP_SPAN_READY, MP_NO_FENCE);
    return make_pending(spans, span, fence);
}

struct mp_span *mp_span_gather(struct mp_spans *spans, struct mp_span *span, struct mp_lane *lane)
{
    while (mp_span_is_safe_for(mp_span_below(span), lane))
        span = mp_span_below(span);
    mp_span_loosen(spans, span);
    while (mp_span_is_safe_for(mp_span_above(span), lane))
        absorb(spans, span);
    return mp_span_settle(spans, span, (struct mp_fence){lane, span->range.serial});
}

void mp_span_make_alias(struct mp_spans *spans, struct mp_span *span, struct mp_page *page)
{
    span->range.state = MP_SPAN_ALIAS;
    span->page = page;
    spans->alias_bytes += span->range.size;
    mp_list_append(&page->aliases, &span->link);
    mp_bins_insert(&spans->gaps, &span->range);
}

static struct mp_range *edge_if_lent(const struct mp_span *span, const struct mp_lane *lane)
{
    return mp_span_is_lent_to(span, lane) ? span->edge : NULL;
}

struct mp_range *mp_span_lend(struct mp_spans *spans, struct mp_span *span, uint64_t size,
                              struct mp_lane *lane)
{
    MP_ASSERT(mp_span_is_safe_for(span, lane));
    span = mp_span_loosen_part(spans, span, span->range.address, size);
    struct mp_runs neighbours = {edge_if_lent(mp_span_below(span), lane),
                                 edge_if_lent(mp_span_above(span), lane)};
    struct mp_range *edge = NULL;
    struct mp_range *idle = mp_heap_add(&lane->heap, &span->range, neighbours, &edge);
    file(spans, span, MP_SPAN_LENT, (struct mp_fence){lane, 0})->edge = edge;
    lane->lent_bytes += size;
    return idle;
}

struct mp_span *mp_spans_reclaim(struct mp_spans *spans, struct mp_lane *lane,
                                 struct mp_range *range)
{
    struct mp_range taken = *range;
    struct mp_span *span = mp_spans_at(spans, taken.address);
    struct mp_runs rest = mp_heap_cut(&lane->heap, span->edge, range);
    span = mp_span_loosen_part(spans, span, taken.address, taken.size);
    if (rest.below)
        mp_span_below(span)->edge = rest.below;
    if (rest.above)
        mp_span_above(span)->edge = rest.above;
    span->range.serial = taken.serial;
    span->claims = taken.state == MP_RANGE_LIVE ? taken.claims : NULL;
    lane->lent_bytes -= taken.size;
    return span;
}
