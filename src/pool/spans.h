/*
 * The shared heap of a pool. Spans tile every address reservation and every slab, and never cross
 * the end of one. Neighbours in the same state are merged, if they also have the same lane and
 * fence. Each operation is O(log spans), under the pool's lock.
 */
#ifndef MILLPOND_POOL_SPANS_H
#define MILLPOND_POOL_SPANS_H

#include "pages/pages.h"
#include "pool/claims.h"

enum mp_span_state {
    /* In no bin and no list: the caller is about to give it a state. */
    MP_SPAN_LOOSE,
    /* Reserved, with nothing mapped. */
    MP_SPAN_VACANT,
    /* Where a page was before it moved. It stays mapped at least until its fence has passed. */
    MP_SPAN_ALIAS,
    /* Idle, and safe for every stream. */
    MP_SPAN_READY,
    /* Freed, and waiting for its fence and then for those in `claims`. */
    MP_SPAN_PENDING,
    /* One run of its lane's heap. */
    MP_SPAN_LENT
};

struct mp_span {
    /* Its state, and with `lane` its fence, are in here. */
    struct mp_range range;
    struct mp_node node;
    struct mp_lane *lane;
    /* Pending: in its lane's closed or open spans. Alias: in its page's aliases. */
    struct mp_link link;
    struct mp_claims *claims;
    union {
        /* Lent: the run's edge. */
        struct mp_range *edge;
        /* Alias: the page that is mapped here. */
        struct mp_page *page;
    };
    bool in_slab;
};

struct mp_spans {
    struct mp_node *by_address;
    uint64_t pending_bytes;
    uint64_t alias_bytes;
    struct mp_span *spare;
    size_t spare_count;
    struct mp_bins ready;
    /* Vacant spans and aliases. */
    struct mp_bins gaps;
};

/* Accepts NULL. */
static inline struct mp_span *mp_span_of(struct mp_range *range)
{
    return (struct mp_span *)range;
}

static inline struct mp_span *mp_span_below(const struct mp_span *span)
{
    return mp_span_of(span->range.below);
}

static inline struct mp_span *mp_span_above(const struct mp_span *span)
{
    return mp_span_of(span->range.above);
}

static inline struct mp_span *mp_span_of_link(struct mp_link *link)
{
    return MP_CONTAINER(link, struct mp_span, link);
}

static inline struct mp_fence mp_span_fence(const struct mp_span *span)
{
    return (struct mp_fence){span->lane, span->range.serial};
}

/* Accepts NULL. */
static inline bool mp_span_is_lent_to(const struct mp_span *span, const struct mp_lane *lane)
{
    return span && span->range.state == MP_SPAN_LENT && span->lane == lane;
}

/* Whether the lane's stream may use the span now. Accepts NULL. */
static inline bool mp_span_is_safe_for(const struct mp_span *span, const struct mp_lane *lane)
{
    if (!span || span->range.state != MP_SPAN_PENDING)
        return span && span->range.state == MP_SPAN_READY;
    return span->lane == lane && !span->claims && mp_lane_is_ordered(lane);
}

/*
 * Takes host memory for `count` new spans, so that nothing can fail half done. Adding needs one;
 * lending one; loosening a part or reclaiming two.
 */
bool mp_spans_prepare(struct mp_spans *spans, size_t count);

/* The span that holds `address`, the last that starts before it, the first from it on; or NULL. */
struct mp_span *mp_spans_before(const struct mp_spans *spans, uint64_t address);
struct mp_span *mp_spans_at(const struct mp_spans *spans, uint64_t address);
struct mp_span *mp_spans_from(const struct mp_spans *spans, uint64_t address);

/* Enters a whole reservation or slab as one loose span. */
struct mp_span *mp_spans_add(struct mp_spans *spans, uint64_t address, uint64_t size);

/* Forgets a span. Its neighbours, if it has any, must follow. */
void mp_spans_remove(struct mp_spans *spans, struct mp_span *span);

/* A loose span remembers its fence and its claims. */
void mp_span_loosen(struct mp_spans *spans, struct mp_span *span);

/* Loosens a part of a span that has no claims. The rest stays as it was. */
struct mp_span *mp_span_loosen_part(struct mp_spans *spans, struct mp_span *span, uint64_t address,
                                    uint64_t size);

/* Merges a span with every neighbour that is safe for the lane, as it is itself. */
struct mp_span *mp_span_gather(struct mp_spans *spans, struct mp_span *span, struct mp_lane *lane);

/* Makes a loose span, where `page` has been, an alias of it. The span keeps its fence. */
void mp_span_make_alias(struct mp_spans *spans, struct mp_span *span, struct mp_page *page);

/* These give a loose span a state, and return the span that it became part of. */
struct mp_span *mp_span_vacate(struct mp_spans *spans, struct mp_span *span);
/* Pending on `fence` or else on one of its claims, or ready if they have all passed. */
struct mp_span *mp_span_settle(struct mp_spans *spans, struct mp_span *span, struct mp_fence fence);

/*
 * Lends the first `size` bytes of a span that is safe for the lane, whose heap is locked and
 * prepared. Returns the idle range that they became part of.
 */
struct mp_range *mp_span_lend(struct mp_spans *spans, struct mp_span *span, uint64_t size,
                              struct mp_lane *lane);

/* Takes a range out of a locked lane, as a loose span with the range's fence. */
struct mp_span *mp_spans_reclaim(struct mp_spans *spans, struct mp_lane *lane,
                                 struct mp_range *range);

#endif
