#include "pool/validate.h"

#include "host/validate.h"
#include "pool/pool.h"

#define REQUIRE(condition, broken)                                                                 \
    do {                                                                                           \
        if (!(condition))                                                                          \
            return broken;                                                                         \
    } while (0)

#define REQUIRE_SOUND(check)                                                                       \
    do {                                                                                           \
        const char *broken_ = check;                                                               \
        if (broken_)                                                                               \
            return broken_;                                                                        \
    } while (0)

/* What a walk over the spans finds, to set against the counters. */
struct tally {
    uint64_t by_state[MP_SPAN_LENT + 1];
    uint64_t live_bytes;
    uint64_t padding_bytes;
    uint64_t idle_bytes;
    uint64_t unfenced_bytes;
    uint64_t parked_bytes;
    uint64_t block_count;
};

static const char *check_range(struct mp_lane *lane, struct mp_range *range, struct tally *tally)
{
    REQUIRE(range->above->below == range, "a run's links disagree");
    REQUIRE(range->size > 0 && range->size % MP_ALIGNMENT == 0, "a range has a bad size");
    REQUIRE(range->serial <= lane->timeline.open, "a range has a serial from the future");
    if (range->state == MP_RANGE_IDLE) {
        REQUIRE(range->above->state != MP_RANGE_IDLE, "two idle ranges are not merged");
        tally->idle_bytes += range->size;
        if (range->serial < lane->heap.serial)
            return NULL;
        struct mp_interval part = range->unfenced;
        REQUIRE(range->address <= part.start && part.start < part.end &&
                    part.end <= mp_range_end(range),
                "a range's unfenced part is misshapen");
        tally->unfenced_bytes += part.end - part.start;
        return NULL;
    }
    REQUIRE(range->state == MP_RANGE_LIVE, "a run has two edges");
    if (mp_heap_find(&lane->heap, range->address) != range)
        tally->parked_bytes += range->size;
    REQUIRE(!range->claims || range->claims->owners > 0, "a live block has no owner");
    tally->live_bytes += range->size;
    tally->padding_bytes += range->padding;
    tally->block_count++;
    return NULL;
}

static const char *check_run(const struct mp_span *span, struct tally *tally)
{
    uint64_t address = span->range.address;
    REQUIRE(span->edge->state == MP_RANGE_EDGE, "a lent span has no edge");
    for (struct mp_range *range = span->edge->above; range != span->edge; range = range->above) {
        REQUIRE(range->address == address, "a run has a gap or an overlap");
        REQUIRE_SOUND(check_range(span->lane, range, tally));
        address += range->size;
    }
    REQUIRE(address == mp_range_end(&span->range), "a run does not fill its span");
    return NULL;
}

static const char *check_backing(const struct mp_pool *pool, const struct mp_span *span)
{
    uint64_t end = mp_range_end(&span->range);
    if (span->range.state == MP_SPAN_VACANT || span->range.state == MP_SPAN_ALIAS) {
        const struct mp_page *page = mp_pages_before(&pool->pages, end);
        REQUIRE(!page || mp_page_end(page) <= span->range.address, "an unused span has a page");
        return NULL;
    }
    for (uint64_t address = span->range.address; address < end;) {
        const struct mp_page *page = mp_pages_at(&pool->pages, address);
        REQUIRE(page && page->is_slab == span->in_slab, "a span lacks a page");
        address = mp_page_end(page);
    }
    return NULL;
}

static const char *check_span(struct mp_pool *pool, const struct mp_span *span, struct tally *tally)
{
    enum mp_span_state state = span->range.state;
    const struct mp_span *above = mp_span_of(span->range.above);
    REQUIRE(state != MP_SPAN_LOOSE, "a span is loose");
    REQUIRE(span->node.address == span->range.address, "a span is misplaced in the tree");
    REQUIRE(span->range.size > 0 && span->range.address % MP_ALIGNMENT == 0, "a span is misshapen");
    REQUIRE(!span->claims || state == MP_SPAN_PENDING, "a span that is not pending has claims");
    if (above) {
        REQUIRE(above->range.below == &span->range, "the spans' links disagree");
        REQUIRE(above->range.address == mp_range_end(&span->range), "spans have a gap or overlap");
        REQUIRE(above->range.state != state || above->lane != span->lane ||
                    state == MP_SPAN_PENDING || state == MP_SPAN_ALIAS,
                "two like spans are not merged");
    }
    tally->by_state[state] += span->range.size;
    if (state == MP_SPAN_LENT)
        REQUIRE_SOUND(check_run(span, tally));
    return check_backing(pool, span);
}

static const char *check_pending(struct mp_lane *lane)
{
    uint64_t closed_bytes = 0;
    uint64_t open_bytes = 0;
    uint64_t serial = 0;
    MP_LIST_EACH (link, &lane->closed_spans) {
        const struct mp_span *span = mp_span_of_link(link);
        REQUIRE(span->range.state == MP_SPAN_PENDING && span->lane == lane, "a span is astray");
        REQUIRE(span->range.serial >= serial, "pending spans are out of order");
        serial = span->range.serial;
        closed_bytes += span->range.size;
    }
    REQUIRE(serial < lane->timeline.open && serial <= lane->awaited, "a closed serial is wrong");
    MP_LIST_EACH (link, &lane->open_spans) {
        const struct mp_span *span = mp_span_of_link(link);
        REQUIRE(span->range.state == MP_SPAN_PENDING && span->lane == lane, "a span is astray");
        REQUIRE(span->range.serial == lane->timeline.open, "an open span has a closed serial");
        open_bytes += span->range.size;
    }
    REQUIRE(open_bytes == lane->open_bytes && closed_bytes + open_bytes == lane->pending_bytes,
            "a lane's pending bytes are wrong");
    return mp_bins_validate(&lane->own_pending);
}

static const char *check_lanes(struct mp_pool *pool, struct tally *tally)
{
    uint64_t pending_bytes = 0;
    MP_LIST_EACH (link, &pool->lanes.in_use) {
        struct mp_lane *lane = mp_lane_of(link);
        const struct mp_heap *heap = &lane->heap;
        REQUIRE_SOUND(mp_bins_validate(&heap->idle));
        REQUIRE_SOUND(check_pending(lane));
        REQUIRE(heap->serial == lane->timeline.open && lane->timeline.passed < heap->serial,
                "a lane's serials are wrong");
        REQUIRE(heap->live_bytes + heap->idle.bytes == lane->lent_bytes, "a lane has lost bytes");
        tally->live_bytes -= heap->live_bytes;
        tally->padding_bytes -= heap->padding_bytes;
        tally->idle_bytes -= heap->idle.bytes;
        tally->unfenced_bytes -= heap->unfenced_bytes;
        tally->parked_bytes -= heap->parked_bytes;
        tally->block_count -= heap->block_count;
        pending_bytes += lane->pending_bytes;
    }
    REQUIRE(tally->parked_bytes == 0, "a block is neither in its table nor parked");
    REQUIRE(!(tally->live_bytes | tally->padding_bytes | tally->idle_bytes | tally->unfenced_bytes |
              tally->block_count),
            "the lanes' counts differ from their runs");
    REQUIRE(pending_bytes == pool->spans.pending_bytes, "the lanes' pending bytes do not add up");
    return NULL;
}

static const char *check_accounts(const struct mp_pool *pool, const struct tally *tally)
{
    uint64_t page_bytes = 0;
    uint64_t alias_bytes = 0;
    for (struct mp_page *page = mp_pages_from(&pool->pages, 0); page;
         page = mp_pages_from(&pool->pages, mp_page_end(page))) {
        page_bytes += page->size;
        MP_LIST_EACH (link, &page->aliases)
            alias_bytes += mp_span_of_link(link)->page == page ? page->size : 0;
    }
    const uint64_t *bytes = tally->by_state;
    REQUIRE(alias_bytes == bytes[MP_SPAN_ALIAS] && alias_bytes == pool->spans.alias_bytes,
            "an alias belongs to no page");
    REQUIRE(page_bytes == pool->held_bytes, "held differs from the pages");
    REQUIRE(bytes[MP_SPAN_READY] + bytes[MP_SPAN_PENDING] + bytes[MP_SPAN_LENT] == page_bytes,
            "held differs from the spans");
    REQUIRE(bytes[MP_SPAN_READY] == pool->spans.ready.bytes, "a ready span is in no bin");
    REQUIRE(bytes[MP_SPAN_VACANT] + alias_bytes == pool->spans.gaps.bytes, "a gap is in no bin");
    REQUIRE(bytes[MP_SPAN_PENDING] == pool->spans.pending_bytes, "pending differs from the spans");
    REQUIRE(pool->held_bytes <= atomic_load(&pool->device->held_bytes), "the device holds less");
    return NULL;
}

/* The pool and all its lanes are locked. */
static const char *check_pool(struct mp_pool *pool)
{
    struct tally tally = {0};
    for (const struct mp_span *span = mp_spans_from(&pool->spans, 0); span;
         span = mp_spans_from(&pool->spans, mp_range_end(&span->range)))
        REQUIRE_SOUND(check_span(pool, span, &tally));
    REQUIRE_SOUND(mp_bins_validate(&pool->spans.ready));
    REQUIRE_SOUND(mp_bins_validate(&pool->spans.gaps));
    REQUIRE_SOUND(check_lanes(pool, &tally));
    return check_accounts(pool, &tally);
}

const char *mp_validate(void)
{
    const char *broken = mp_host_validate();
    for (struct mp_pool *pool = mp_pools(); pool && !broken; pool = pool->older) {
        /* Only the holder of the pool's lock takes two lanes' locks, so their order is free. */
        mp_lock(&pool->lock);
        MP_LIST_EACH (link, &pool->lanes.in_use)
            mp_lane_lock(mp_lane_of(link));
        broken = check_pool(pool);
        MP_LIST_EACH (link, &pool->lanes.in_use)
            mp_lane_unlock(mp_lane_of(link));
        mp_unlock(&pool->lock);
    }
    return broken;
}
