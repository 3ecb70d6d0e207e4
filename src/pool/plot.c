#include "pool/plot.h"

/* To unmap an alias takes 24 µs, and to map a page in its place 40. */
#define UNMAP_COST_EIGHTHS 5

struct search {
    const struct mp_plot_request *request;
    struct mp_plot best;
    uint64_t best_cost;
    uint64_t best_stretch_size;
};

static bool is_gap(const struct mp_span *span)
{
    return span->range.state == MP_SPAN_VACANT || span->range.state == MP_SPAN_ALIAS;
}

static bool is_usable(const struct mp_plot_request *request, const struct mp_span *span)
{
    if (!span || !is_gap(span))
        return mp_span_is_safe_for(span, request->lane);
    return span->range.state == MP_SPAN_VACANT || !request->open_ended;
}

bool mp_plot_can_take(const struct mp_plot_request *request, const struct mp_plot *plot,
                      const struct mp_page *page)
{
    if (mp_plot_overlaps(plot, page))
        return false;
    const struct mp_span *home = mp_spans_at(&request->pool->spans, page->node.address);
    return mp_span_is_safe_for(home, request->lane) &&
           mp_range_end(&home->range) >= mp_page_end(page);
}

/* A page comes back to only the first of its aliases in a plot. */
static bool comes_back(const struct mp_plot_request *request, const struct mp_plot *plot,
                       const struct mp_span *alias)
{
    MP_LIST_EACH (link, &alias->page->aliases) {
        uint64_t address = mp_span_of_link(link)->range.address;
        if (address >= plot->start && address < alias->range.address)
            return false;
    }
    return mp_plot_can_take(request, plot, alias->page);
}

/* Sets what the plot lacks. Returns false if it has an alias that must stay mapped for now. */
static bool appraise(const struct mp_plot_request *request, struct mp_plot *plot,
                     const struct mp_span *span)
{
    for (; span && span->range.address < plot->end; span = mp_span_above(span)) {
        uint64_t start = mp_max(span->range.address, plot->start);
        uint64_t end = mp_range_end(&span->range);
        bool is_alias = span->range.state == MP_SPAN_ALIAS;
        if (!is_gap(span) || (is_alias && comes_back(request, plot, span)))
            continue;
        if (is_alias && !mp_fence_has_passed(mp_span_fence(span)))
            return false;
        if (request->open_ended && end < plot->end + MP_LARGE_PAGE)
            return false;
        plot->lacking_bytes += mp_min(end, plot->end) - start;
        plot->stale_bytes += is_alias ? span->range.size : 0;
    }
    return true;
}

static void consider(struct search *search, struct mp_plot plot, const struct mp_span *first,
                     uint64_t stretch_size)
{
    if (!appraise(search->request, &plot, first))
        return;
    uint64_t cost = mp_round_up(plot.lacking_bytes, search->request->page_size) +
                    plot.stale_bytes / 8 * UNMAP_COST_EIGHTHS;
    if (cost < search->best_cost ||
        (cost == search->best_cost && stretch_size < search->best_stretch_size))
        *search = (struct search){search->request, plot, cost, stretch_size};
}

static void consider_low_end(struct search *search, const struct mp_span *first,
                             uint64_t stretch_size)
{
    uint64_t start = first->range.address;
    consider(search, (struct mp_plot){.start = start, .end = start + search->request->size}, first,
             stretch_size);
}

/* Gaps are filled upwards, so a plot that starts in one must start where a page can. */
static void consider_high_end(struct search *search, const struct mp_span *last,
                              uint64_t stretch_size)
{
    struct mp_plot plot = {.end = mp_range_end(&last->range)};
    plot.start = plot.end - search->request->size;
    const struct mp_span *first = last;
    while (first->range.address > plot.start)
        first = mp_span_below(first);
    if (first->range.state == MP_SPAN_ALIAS) {
        plot.start = first->range.address;
    } else if (first->range.state == MP_SPAN_VACANT) {
        uint64_t end = mp_range_end(&first->range);
        uint64_t used = mp_round_up(end - plot.start, search->request->page_size);
        plot.start = end - mp_min(used, first->range.size);
    }
    consider(search, plot, first, stretch_size);
}

/* Each stretch is looked at once, from its lowest gap. */
static void consider_stretch(struct search *search, const struct mp_span *gap)
{
    const struct mp_plot_request *request = search->request;
    const struct mp_span *first = gap;
    while (is_usable(request, mp_span_below(first))) {
        first = mp_span_below(first);
        if (is_gap(first))
            return;
    }
    const struct mp_span *last = gap;
    while (is_usable(request, mp_span_above(last)))
        last = mp_span_above(last);
    uint64_t size = mp_range_end(&last->range) - first->range.address;
    if (size < request->size)
        return;
    consider_low_end(search, first, size);
    if (last->range.state != MP_SPAN_VACANT) {
        consider_high_end(search, last, size);
        return;
    }
    /* Where the pages end there is always a plot, whatever keeps the aliases below it mapped. */
    if (last != first && mp_span_is_safe_for(mp_span_below(last), request->lane))
        last = mp_span_below(last);
    uint64_t rest = first->range.address + size - last->range.address;
    if (last != first && rest >= request->size)
        consider_low_end(search, last, size);
}

bool mp_plot_find(const struct mp_plot_request *request, struct mp_plot *plot)
{
    struct search search = {.request = request, .best_cost = UINT64_MAX};
    const struct mp_bins *gaps = &request->pool->spans.gaps;
    for (struct mp_range *gap = mp_bins_top(gaps); gap; gap = mp_bins_next_down(gaps, gap)) {
        if (is_usable(request, mp_span_of(gap)))
            consider_stretch(&search, mp_span_of(gap));
    }
    *plot = search.best;
    return search.best_cost != UINT64_MAX;
}
