/*
 * Chooses where to make a span when no idle one is large enough.
 *
 * A stretch is a series of neighbouring spans that the lane could use: idle ones, and gaps with no
 * page behind them. The plot is the end of a stretch whose gaps take the fewest pages to fill. That
 * puts the partly used pages beside gaps back to work, and it makes a workload that goes round
 * return to the same addresses, where its pages are often still mapped. O(gaps).
 */
#ifndef MILLPOND_POOL_PLOT_H
#define MILLPOND_POOL_PLOT_H

#include "pool/pool.h"

struct mp_plot {
    uint64_t start;
    uint64_t end;
    /* The part of its gaps that no page can come back to for nothing. */
    uint64_t lacking_bytes;
    /* The aliases in it that must be unmapped. */
    uint64_t stale_bytes;
};

static inline bool mp_plot_overlaps(const struct mp_plot *plot, const struct mp_page *page)
{
    return page->node.address < plot->end && mp_page_end(page) > plot->start;
}

struct mp_plot_request {
    struct mp_pool *pool;
    const struct mp_lane *lane;
    uint64_t size;
    uint64_t page_size;
    /* Only plots whose one gap is open-ended, so that pages of any sizes will do. */
    bool open_ended;
};

/* Returns false if the pool's reservations have no plot. */
bool mp_plot_find(const struct mp_plot_request *request, struct mp_plot *plot);

/* Whether a page is wholly idle, safe for the lane and outside the plot. */
bool mp_plot_can_take(const struct mp_plot_request *request, const struct mp_plot *plot,
                      const struct mp_page *page);

#endif
