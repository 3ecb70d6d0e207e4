#include "pool/fill.h"

#include "pool/addresses.h"

/* Before growth this large, ask the driver: to find out page by page would starve others. */
#define LARGE_GROWTH (256 * MP_MIB)

/* A search among the wholly idle pages that could be moved to the plot. */
struct survey {
    const struct mp_filling *filling;
    uint64_t least;
    uint64_t most;
    /* It goes on until it has counted this much, and after that looks only for a higher page. */
    uint64_t wanted_bytes;
    uint64_t bytes;
    struct mp_page *highest;
};

static bool is_settled_above(const struct survey *survey, uint64_t address)
{
    return survey->bytes >= survey->wanted_bytes && survey->highest &&
           survey->highest->node.address >= address;
}

static void survey_span(struct survey *survey, const struct mp_range *span)
{
    const struct mp_pages *pages = &survey->filling->request.pool->pages;
    uint64_t address = mp_range_end(span);
    while (address > span->address && !is_settled_above(survey, address)) {
        struct mp_page *page = mp_pages_before(pages, address);
        address = page->node.address;
        if (address < span->address || mp_page_end(page) > mp_range_end(span) || !page->can_move ||
            page->size < survey->least || page->size > survey->most ||
            mp_plot_overlaps(&survey->filling->plot, page))
            continue;
        survey->bytes += page->size;
        if (!survey->highest || address > survey->highest->node.address)
            survey->highest = page;
    }
}

static void survey_bins(struct survey *survey, const struct mp_bins *bins)
{
    for (const struct mp_range *span = mp_bins_from(bins, mp_bin_of(survey->least)); span;
         span = mp_bins_next_up(bins, span))
        survey_span(survey, span);
}

static struct survey survey_pages(struct survey survey)
{
    const struct mp_plot_request *request = &survey.filling->request;
    survey_bins(&survey, &request->pool->spans.ready);
    if (mp_lane_is_ordered(request->lane))
        survey_bins(&survey, &request->lane->own_pending);
    return survey;
}

/*
 * A move costs the same whatever the page's size, so a whole one is best. Taking the highest keeps
 * the low addresses whole, and has the same few pages going to and fro.
 */
static struct mp_page *choose_page(const struct mp_filling *filling, uint64_t whole, uint64_t most)
{
    struct survey survey = {.filling = filling, .least = whole, .most = most};
    struct mp_page *page = survey_pages(survey).highest;
    survey.least = MP_SMALL_PAGE;
    return page ? page : survey_pages(survey).highest;
}

static bool has_pages_enough(const struct mp_filling *filling)
{
    uint64_t wanted = mp_excess(filling->plot.lacking_bytes, mp_room_bytes(filling->room));
    struct survey survey = {
        .filling = filling, .least = MP_SMALL_PAGE, .most = UINT64_MAX, .wanted_bytes = wanted};
    return wanted == 0 || survey_pages(survey).bytes >= wanted;
}

static CUresult grow_at(struct mp_filling *filling, uint64_t size, uint64_t address)
{
    CUresult result = mp_addresses_add_page(filling->request.pool, size, address);
    if (result == CUDA_ERROR_OUT_OF_MEMORY) {
        /* An idle page, or a smaller new one, may still serve. */
        mp_room_note_refusal(filling->room, size);
        return CUDA_SUCCESS;
    }
    filling->growth = mp_excess(filling->growth, size);
    mp_room_note_growth(filling->room, size);
    return result;
}

/* Tries to put one page at a vacant address. */
static CUresult fill_at(struct mp_filling *filling, const struct mp_span *vacant, uint64_t address)
{
    uint64_t room = mp_room_bytes(filling->room);
    uint64_t most = mp_range_end(&vacant->range) - address;
    uint64_t whole = mp_min(filling->request.page_size, most);
    if (whole <= mp_min(filling->growth, room))
        return grow_at(filling, whole, address);
    struct mp_page *page = choose_page(filling, whole, most);
    if (page)
        return mp_addresses_move_page(filling->request.pool, page, address);
    return room > 0 ? grow_at(filling, mp_min(whole, room), address) : CUDA_ERROR_OUT_OF_MEMORY;
}

/* This comes first, so that no page that could come back is moved elsewhere. */
static CUresult clear_aliases(struct mp_filling *filling)
{
    struct mp_pool *pool = filling->request.pool;
    CUresult result = CUDA_SUCCESS;
    uint64_t address = filling->plot.start;
    while (address < filling->plot.end && result == CUDA_SUCCESS) {
        struct mp_span *span = mp_spans_at(&pool->spans, address);
        address = mp_range_end(&span->range);
        if (span->range.state != MP_SPAN_ALIAS)
            continue;
        if (mp_plot_can_take(&filling->request, &filling->plot, span->page))
            result = mp_addresses_move_page(pool, span->page, span->range.address);
        else if (mp_fence_has_passed(mp_span_fence(span)))
            result = mp_addresses_unmap_alias(pool, span);
        else
            result = CUDA_ERROR_OUT_OF_MEMORY;
    }
    return result;
}

CUresult mp_fill(struct mp_filling *filling)
{
    if (filling->plot.lacking_bytes >= LARGE_GROWTH)
        mp_room_measure(filling->room);
    CUresult result = has_pages_enough(filling) ? clear_aliases(filling) : CUDA_ERROR_OUT_OF_MEMORY;
    uint64_t address = filling->plot.start;
    while (address < filling->plot.end && result == CUDA_SUCCESS) {
        const struct mp_span *span = mp_spans_at(&filling->request.pool->spans, address);
        if (span->range.state == MP_SPAN_VACANT)
            result = fill_at(filling, span, address);
        else
            address = mp_range_end(&span->range);
    }
    return result;
}
