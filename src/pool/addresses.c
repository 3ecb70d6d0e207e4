#include "pool/addresses.h"

/* Reservations are this many times the device's memory, where the driver allows it. */
#define RESERVATION_FACTOR 4

/* Unmapping is over a third of a move's cost, so it is put off until a page has this many. */
#define MOST_ALIASES 8U

static CUresult unmap_oldest_alias(struct mp_pool *pool, struct mp_page *page)
{
    struct mp_span *alias = mp_span_of_link(page->aliases.next);
    CUresult result = mp_pages_unmap(&pool->pages, alias->range.address, alias->range.size);
    if (result != CUDA_SUCCESS)
        return result;
    mp_span_loosen(&pool->spans, alias);
    mp_span_vacate(&pool->spans, alias);
    page->alias_count--;
    return CUDA_SUCCESS;
}

static void unmap_passed_aliases(struct mp_pool *pool, struct mp_page *page, unsigned keep)
{
    while (page->alias_count > keep &&
           mp_fence_has_passed(mp_span_fence(mp_span_of_link(page->aliases.next))) &&
           unmap_oldest_alias(pool, page) == CUDA_SUCCESS)
        continue;
}

uint64_t mp_addresses_move_page(struct mp_pool *pool, struct mp_page *page, uint64_t address)
{
    struct mp_span *alias = mp_spans_at(&pool->spans, page->node.address);
    alias = mp_span_loosen_part(&pool->spans, alias, page->node.address, page->size);
    alias->range.state = MP_SPAN_ALIAS;
    mp_list_append(&page->aliases, &alias->link);
    page->alias_count++;
    uint64_t serial = alias->range.serial;

    mp_page_displace(&pool->pages, page);
    mp_page_place(&pool->pages, page, address);
    unmap_passed_aliases(pool, page, MOST_ALIASES);
    pool->page_moves++;
    return serial;
}

static struct mp_span *largest_base(struct mp_pool *pool, const struct mp_lane *lane, uint64_t size)
{
    const struct mp_bins *bins = &pool->spans.vacant;
    struct mp_span *best = NULL;
    for (struct mp_range *vacant = mp_bins_top(bins); vacant;
         vacant = mp_bins_next_down(bins, vacant)) {
        struct mp_span *base = mp_span_of(vacant->below);
        if (mp_span_is_safe_for(base, lane) && base->range.size + vacant->size >= size &&
            (!best || base->range.size > best->range.size))
            best = base;
    }
    return best;
}

static struct mp_range *reserve(struct mp_pool *pool, uint64_t least)
{
    uint64_t size = mp_min(RESERVATION_FACTOR * pool->device->total_bytes, MP_LARGEST_RANGE);
    uint64_t address = 0;
    if (!mp_spans_prepare(&pool->spans, 1) ||
        mp_pages_reserve(&pool->pages, least, &size, &address) != CUDA_SUCCESS)
        return NULL;
    return &mp_span_vacate(&pool->spans, mp_spans_add(&pool->spans, address, size))->range;
}

static struct mp_range *largest_vacant(struct mp_pool *pool, uint64_t least)
{
    struct mp_range *vacant = mp_bins_top(&pool->spans.vacant);
    return vacant && vacant->size >= least ? vacant : NULL;
}

static struct mp_range *make_vacant(struct mp_pool *pool, uint64_t least)
{
    for (struct mp_page *page = mp_pages_from(&pool->pages, 0); page;
         page = mp_pages_from(&pool->pages, mp_page_end(page)))
        unmap_passed_aliases(pool, page, 0);
    struct mp_range *vacant = largest_vacant(pool, least);
    return vacant ? vacant : reserve(pool, least);
}

bool mp_addresses_find_site(struct mp_pool *pool, const struct mp_lane *lane, uint64_t size,
                            uint64_t slack, struct mp_site *site)
{
    site->base = largest_base(pool, lane, size + slack);
    if (site->base) {
        site->address = mp_range_end(&site->base->range);
        return true;
    }
    struct mp_range *vacant = largest_vacant(pool, size + slack);
    if (!vacant)
        vacant = make_vacant(pool, size + slack);
    if (!vacant)
        return false;
    /* Halfway leaves room both for these pages and for those below to be extended. */
    uint64_t gap = vacant->below ? (vacant->size - size - slack) / 2 : 0;
    site->address = vacant->address + mp_round_down(gap, pool->pages.granule);
    return true;
}

/* The page being ready means that the work at all its earlier addresses has finished too. */
static CUresult release_with_aliases(struct mp_pool *pool, struct mp_page *page)
{
    CUresult result = CUDA_SUCCESS;
    while (page->alias_count > 0 && result == CUDA_SUCCESS)
        result = unmap_oldest_alias(pool, page);
    return result == CUDA_SUCCESS ? mp_page_release(&pool->pages, page) : result;
}

CUresult mp_addresses_release_page(struct mp_pool *pool, struct mp_page *page)
{
    uint64_t address = page->node.address;
    uint64_t size = page->size;
    if (!mp_spans_prepare(&pool->spans, 2))
        return CUDA_ERROR_OUT_OF_MEMORY;
    CUresult result = release_with_aliases(pool, page);
    if (result != CUDA_SUCCESS)
        return result;
    struct mp_span *span = mp_spans_at(&pool->spans, address);
    mp_span_vacate(&pool->spans, mp_span_loosen_part(&pool->spans, span, address, size));
    pool->held_bytes -= size;
    mp_device_refund(pool->device, size);
    return CUDA_SUCCESS;
}

void mp_addresses_release_vacant(struct mp_pool *pool)
{
    struct mp_range *next = mp_bins_top(&pool->spans.vacant);
    while (next) {
        struct mp_range *vacant = next;
        next = mp_bins_next_down(&pool->spans.vacant, vacant);
        if (!vacant->below && !vacant->above &&
            mp_pages_unreserve(&pool->pages, vacant->address, vacant->size) == CUDA_SUCCESS)
            mp_spans_remove(&pool->spans, mp_span_of(vacant));
    }
}

static void forget_spans(struct mp_pool *pool, struct mp_span *first)
{
    uint64_t address = first->range.address;
    uint64_t size = 0;
    bool in_slab = first->in_slab;
    for (struct mp_span *next = first; next;) {
        struct mp_span *span = next;
        next = mp_span_of(span->range.above);
        size += span->range.size;
        mp_spans_remove(&pool->spans, span);
    }
    if (!in_slab)
        mp_pages_unreserve(&pool->pages, address, size);
}

void mp_addresses_release_all(struct mp_pool *pool)
{
    for (struct mp_page *page; (page = mp_pages_from(&pool->pages, 0));) {
        if (!page->is_slab && release_with_aliases(pool, page) == CUDA_SUCCESS)
            continue;
        MP_LIST_EACH (link, &page->aliases)
            mp_span_loosen(&pool->spans, mp_span_of_link(link));
        mp_page_forget(&pool->pages, page);
    }
    for (struct mp_span *first; (first = mp_spans_from(&pool->spans, 0));)
        forget_spans(pool, first);
}
