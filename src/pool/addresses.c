#include "pool/addresses.h"

/* Room for fragmentation and for aliases. Where the driver refuses so much, it gives less. */
#define RESERVATION_FACTOR 2

bool mp_addresses_reserve(struct mp_pool *pool, uint64_t least)
{
    uint64_t size = mp_min(RESERVATION_FACTOR * pool->device->total_bytes, MP_LARGEST_RANGE);
    size = (uint64_t)1 << mp_highest_bit(size);
    uint64_t address = 0;
    if (!mp_spans_prepare(&pool->spans, 1) ||
        mp_pages_reserve(&pool->pages, least, &size, &address) != CUDA_SUCCESS)
        return false;
    mp_span_vacate(&pool->spans, mp_spans_add(&pool->spans, address, size));
    return true;
}

static struct mp_span *loosen_at(struct mp_pool *pool, uint64_t address, uint64_t size)
{
    return mp_span_loosen_part(&pool->spans, mp_spans_at(&pool->spans, address), address, size);
}

static CUresult map(struct mp_pool *pool, const struct mp_page *page, uint64_t address)
{
    return mp_page_map(&pool->pages, page, address, atomic_load(&pool->device->peer_access));
}

static CUresult create_at(struct mp_pool *pool, uint64_t size, uint64_t address)
{
    struct mp_page *page = NULL;
    CUresult result = mp_page_create(&pool->pages, size, &page);
    if (result != CUDA_SUCCESS)
        return result;
    result = map(pool, page, address);
    if (result == CUDA_SUCCESS)
        mp_page_place(&pool->pages, page, address);
    else
        mp_page_discard(&pool->pages, page);
    return result;
}

CUresult mp_addresses_add_page(struct mp_pool *pool, uint64_t size, uint64_t address)
{
    if (!mp_spans_prepare(&pool->spans, 2))
        return MP_NO_HOST_MEMORY;
    if (!mp_device_charge(pool->device, size))
        return CUDA_ERROR_OUT_OF_MEMORY;
    CUresult result = create_at(pool, size, address);
    if (result != CUDA_SUCCESS) {
        mp_device_refund(pool->device, size);
        return result;
    }
    mp_span_settle(&pool->spans, loosen_at(pool, address, size), MP_NO_FENCE);
    pool->held_bytes += size;
    mp_device_note_peak(pool->device);
    return CUDA_SUCCESS;
}

CUresult mp_addresses_move_page(struct mp_pool *pool, struct mp_page *page, uint64_t address)
{
    if (!mp_spans_prepare(&pool->spans, 4))
        return MP_NO_HOST_MEMORY;
    if (mp_spans_at(&pool->spans, address)->range.state == MP_SPAN_VACANT) {
        CUresult result = map(pool, page, address);
        if (result != CUDA_SUCCESS)
            return result;
        pool->page_moves++;
    }
    struct mp_span *from = loosen_at(pool, page->node.address, page->size);
    struct mp_fence fence = mp_span_fence(from);
    mp_span_make_alias(&pool->spans, from, page);
    mp_span_settle(&pool->spans, loosen_at(pool, address, page->size), fence);
    mp_page_displace(&pool->pages, page);
    mp_page_place(&pool->pages, page, address);
    return CUDA_SUCCESS;
}

CUresult mp_addresses_unmap_alias(struct mp_pool *pool, struct mp_span *alias)
{
    CUresult result = mp_pages_unmap(&pool->pages, alias->range.address, alias->range.size);
    if (result == CUDA_SUCCESS) {
        mp_span_loosen(&pool->spans, alias);
        mp_span_vacate(&pool->spans, alias);
    }
    return result;
}

void mp_addresses_shed_aliases(struct mp_pool *pool, uint64_t keep_bytes)
{
    uint64_t address = UINT64_MAX;
    while (pool->spans.alias_bytes > keep_bytes) {
        struct mp_span *span = mp_spans_before(&pool->spans, address);
        if (!span)
            return;
        address = span->range.address;
        if (span->range.state == MP_SPAN_ALIAS && mp_fence_has_passed(mp_span_fence(span)))
            mp_addresses_unmap_alias(pool, span);
    }
}

/* The page being ready means that the work at all its earlier addresses has finished too. */
static CUresult release_with_aliases(struct mp_pool *pool, struct mp_page *page)
{
    CUresult result = CUDA_SUCCESS;
    while (!mp_list_is_empty(&page->aliases) && result == CUDA_SUCCESS)
        result = mp_addresses_unmap_alias(pool, mp_span_of_link(page->aliases.next));
    return result == CUDA_SUCCESS ? mp_page_release(&pool->pages, page) : result;
}

CUresult mp_addresses_release_page(struct mp_pool *pool, struct mp_page *page)
{
    uint64_t address = page->node.address;
    uint64_t size = page->size;
    if (!mp_spans_prepare(&pool->spans, 2))
        return MP_NO_HOST_MEMORY;
    CUresult result = release_with_aliases(pool, page);
    if (result != CUDA_SUCCESS)
        return result;
    mp_span_vacate(&pool->spans, loosen_at(pool, address, size));
    pool->held_bytes -= size;
    mp_device_refund(pool->device, size);
    return CUDA_SUCCESS;
}

void mp_addresses_release_vacant(struct mp_pool *pool)
{
    if (mp_pages_tidy(&pool->pages) != CUDA_SUCCESS)
        return;
    struct mp_range *next = mp_bins_top(&pool->spans.gaps);
    while (next) {
        struct mp_range *vacant = next;
        next = mp_bins_next_down(&pool->spans.gaps, vacant);
        if (vacant->state == MP_SPAN_VACANT && !vacant->below && !vacant->above &&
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
        next = mp_span_above(span);
        size += span->range.size;
        mp_spans_remove(&pool->spans, span);
    }
    if (!in_slab)
        mp_pages_unreserve(&pool->pages, address, size);
}

void mp_addresses_release_all(struct mp_pool *pool)
{
    mp_pages_tidy(&pool->pages);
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
