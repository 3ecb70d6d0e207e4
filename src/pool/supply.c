#include "pool/supply.h"

#include "pool/addresses.h"
#include "pool/fill.h"

struct mp_span *mp_supply_enter_slab(struct mp_pool *pool, const struct mp_page *slab)
{
    struct mp_span *span = mp_spans_add(&pool->spans, slab->node.address, slab->size);
    span->in_slab = true;
    pool->held_bytes += slab->size;
    return mp_span_settle(&pool->spans, span, MP_NO_FENCE);
}

static CUresult try_slab(struct mp_pool *pool, uint64_t size, struct mp_span **span)
{
    if (!mp_spans_prepare(&pool->spans, 1))
        return MP_NO_HOST_MEMORY;
    if (!mp_device_charge(pool->device, size))
        return CUDA_ERROR_OUT_OF_MEMORY;
    struct mp_page *slab = NULL;
    CUresult result = mp_slab_create(&pool->pages, size, &slab);
    if (result != CUDA_SUCCESS) {
        mp_device_refund(pool->device, size);
        return result;
    }
    mp_device_note_peak(pool->device);
    *span = mp_supply_enter_slab(pool, slab);
    return CUDA_SUCCESS;
}

static CUresult add_slab(struct mp_room *room, uint64_t size, struct mp_span **span)
{
    uint64_t wanted = mp_policy_slab_size(size, room->pool->held_bytes);
    for (uint64_t most = mp_room_bytes(room); most >= size; most = mp_room_bytes(room)) {
        CUresult result = try_slab(room->pool, mp_min(wanted, most), span);
        if (result != CUDA_ERROR_OUT_OF_MEMORY)
            return result;
        mp_room_note_refusal(room, mp_min(wanted, most));
        wanted = mp_round_up(size, MP_SMALL_PAGE);
    }
    return CUDA_ERROR_OUT_OF_MEMORY;
}

static struct mp_miss describe_miss(struct mp_pool *pool, uint64_t size)
{
    struct mp_miss miss = {.size = size,
                           .capacity_bytes = mp_device_capacity(pool->device),
                           .held_bytes = pool->held_bytes,
                           .alias_bytes = pool->spans.alias_bytes,
                           .peak_bytes = pool->policy.peak_bytes};
    MP_LIST_EACH (link, &pool->lanes.in_use) {
        struct mp_lane *lane = mp_lane_of(link);
        mp_lane_lock(lane);
        miss.live_bytes += lane->heap.live_bytes;
        miss.allocations += lane->heap.allocations;
        miss.big_block_count += lane->heap.big_block_count;
        miss.peak_bytes = mp_max(miss.peak_bytes, lane->heap.peak_bytes);
        mp_lane_unlock(lane);
    }
    miss.peak_bytes = mp_max(miss.peak_bytes, miss.live_bytes + size);
    return miss;
}

static uint64_t page_size_for(const struct mp_pool *pool, const struct mp_miss *miss)
{
    return mp_round_up(mp_policy_page_size(miss), mp_pool_smallest_page(pool));
}

/* Returns false if a slab must serve. */
static bool plan(struct mp_filling *filling, struct mp_lane *lane, const struct mp_miss *miss)
{
    struct mp_pool *pool = filling->room->pool;
    if (!mp_pool_uses_pages(pool))
        return false;
    filling->request =
        (struct mp_plot_request){pool, lane, miss->size, page_size_for(pool, miss), false};
    return mp_plot_find(&filling->request, &filling->plot) ||
           (mp_addresses_reserve(pool, miss->size) &&
            mp_plot_find(&filling->request, &filling->plot));
}

static CUresult supply_slab(struct mp_room *room, const struct mp_miss *miss, struct mp_span **span)
{
    CUresult result = add_slab(room, miss->size, span);
    if (result == CUDA_SUCCESS)
        mp_policy_note(&room->pool->policy, miss, false);
    return result;
}

CUresult mp_supply(struct mp_room *room, struct mp_lane *lane, uint64_t size, struct mp_span **span)
{
    struct mp_pool *pool = room->pool;
    mp_addresses_shed_aliases(pool, mp_policy_alias_bytes(pool->held_bytes));
    struct mp_miss miss = describe_miss(pool, size);
    struct mp_filling filling = {.room = room};
    if (!plan(&filling, lane, &miss))
        return supply_slab(room, &miss, span);

    uint64_t moves_before = pool->page_moves;
    filling.growth = mp_policy_growth(&pool->policy, &miss, filling.plot.lacking_bytes);
    CUresult result = mp_fill(&filling);
    /* With no room to grow, the idle pages may be too large for the gaps of the best plot. */
    filling.request.open_ended = true;
    if (result == CUDA_ERROR_OUT_OF_MEMORY && mp_plot_find(&filling.request, &filling.plot))
        result = mp_fill(&filling);
    if (result != CUDA_SUCCESS)
        return result;
    mp_policy_note(&pool->policy, &miss, pool->page_moves > moves_before);
    *span = mp_span_gather(&pool->spans, mp_spans_at(&pool->spans, filling.plot.start), lane);
    return CUDA_SUCCESS;
}

/* The pages go where the pool would grow next, so that they join what is idle there. */
static CUresult grow_pages(struct mp_pool *pool, uint64_t size)
{
    struct mp_miss miss = describe_miss(pool, size);
    uint64_t address = mp_bins_top(&pool->spans.gaps)->address;
    CUresult result = CUDA_SUCCESS;
    for (uint64_t end = address + size; address < end && result == CUDA_SUCCESS;) {
        uint64_t page_size = mp_min(page_size_for(pool, &miss), end - address);
        result = mp_addresses_add_page(pool, page_size, address);
        address += page_size;
    }
    return result;
}

static bool has_vacant(const struct mp_pool *pool, uint64_t size)
{
    const struct mp_range *gap = mp_bins_top(&pool->spans.gaps);
    return gap && gap->state == MP_SPAN_VACANT && gap->size >= size;
}

CUresult mp_grow(struct mp_room *room, uint64_t size)
{
    struct mp_pool *pool = room->pool;
    size = mp_round_up(size, mp_pool_smallest_page(pool));
    mp_room_measure(room);
    if (size > mp_room_bytes(room))
        return CUDA_ERROR_OUT_OF_MEMORY;
    if (mp_pool_uses_pages(pool) && !has_vacant(pool, size))
        mp_addresses_reserve(pool, size);
    struct mp_span *slab = NULL;
    return mp_pool_uses_pages(pool) && has_vacant(pool, size) ? grow_pages(pool, size)
                                                              : add_slab(room, size, &slab);
}
