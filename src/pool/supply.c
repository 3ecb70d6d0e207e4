#include "pool/supply.h"

#include "pool/addresses.h"

#include <stdlib.h>

/* Before growth this large, ask the driver: finding out page by page would starve others. */
#define LARGE_GROWTH MP_GIB

/* Pages to map end to end at a site: first idle ones, then new ones. */
struct plan {
    struct mp_pool *pool;
    struct mp_lane *lane;
    struct mp_site site;
    uint64_t lacking_bytes;
    uint64_t page_size;
    /* How far to grow before moving, and how far growing is possible at all. */
    uint64_t growth;
    uint64_t room;

    struct mp_page **pages;
    size_t count;
    size_t moved_count;
    uint64_t moved_bytes;
    uint64_t new_bytes;
};

static uint64_t granule_of(const struct mp_pool *pool)
{
    return mp_round_up(MP_SMALLEST_PAGE, mp_max(pool->pages.granule, 1));
}

static uint64_t room_in(const struct mp_pool *pool, uint64_t device_room)
{
    return mp_round_down(mp_min(mp_device_room(pool->device), device_room), granule_of(pool));
}

/* An integrated GPU can get memory that is not free, by pushing out the host's caches. */
static void ask_for_room(const struct mp_pool *pool, uint64_t *device_room)
{
    size_t free_bytes = 0;
    size_t total_bytes = 0;
    if (!pool->device->integrated &&
        mp_cuda.mem_get_info(&free_bytes, &total_bytes) == CUDA_SUCCESS)
        *device_room = mp_min(*device_room, free_bytes);
}

/* The driver, or another context under the same limit, has denied us `bytes`. */
static void lower_room(const struct mp_pool *pool, uint64_t bytes, uint64_t *device_room)
{
    *device_room = *device_room == MP_ROOM_UNKNOWN ? bytes - 1 : bytes / 2;
    ask_for_room(pool, device_room);
}

struct mp_span *mp_supply_enter_slab(struct mp_pool *pool, const struct mp_page *slab)
{
    struct mp_span *span = mp_spans_add(&pool->spans, slab->node.address, slab->size);
    span->in_slab = true;
    pool->held_bytes += slab->size;
    return mp_span_settle(&pool->spans, span, MP_NO_FENCE);
}

static CUresult try_slab(struct mp_pool *pool, uint64_t size, struct mp_span **span)
{
    if (!mp_spans_prepare(&pool->spans, 1) || !mp_device_charge(pool->device, size))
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

static CUresult add_slab(struct mp_pool *pool, uint64_t size, uint64_t *device_room,
                         struct mp_span **span)
{
    CUresult result = CUDA_ERROR_OUT_OF_MEMORY;
    for (uint64_t room = room_in(pool, *device_room); room >= size;
         room = room_in(pool, *device_room)) {
        uint64_t slab_size = mp_min(mp_policy_slab_size(size, pool->held_bytes), room);
        result = try_slab(pool, slab_size, span);
        if (result != CUDA_ERROR_OUT_OF_MEMORY)
            break;
        lower_room(pool, slab_size, device_room);
    }
    return result;
}

static bool wants_moves(const struct plan *plan)
{
    return mp_excess(plan->lacking_bytes, plan->moved_bytes) > plan->growth;
}

static void choose_in_span(struct plan *plan, const struct mp_range *span, uint64_t least,
                           uint64_t most)
{
    const struct mp_pages *pages = &plan->pool->pages;
    for (struct mp_page *page = mp_pages_from(pages, span->address);
         page && mp_page_end(page) <= mp_range_end(span) && wants_moves(plan);
         page = mp_pages_from(pages, mp_page_end(page))) {
        if (page->can_move && page->size >= least && page->size <= most) {
            plan->pages[plan->count++] = page;
            plan->moved_bytes += page->size;
        }
    }
}

/* Small spans go first, so that the large ones stay whole for large requests. */
static void choose_in_bins(struct plan *plan, const struct mp_bins *bins, uint64_t least,
                           uint64_t most)
{
    for (struct mp_range *span = mp_bins_from(bins, mp_bin_of(least)); span && wants_moves(plan);
         span = mp_bins_next_up(bins, span)) {
        if (mp_span_of(span) != plan->site.base)
            choose_in_span(plan, span, least, most);
    }
}

/* Large pages go first, because a move costs the same whatever the size. */
static void choose_idle_pages(struct plan *plan)
{
    uint64_t most = UINT64_MAX;
    for (uint64_t least = plan->page_size; least >= MP_SMALLEST_PAGE; least /= 2) {
        choose_in_bins(plan, &plan->pool->spans.ready, least, most);
        if (mp_lane_is_ordered(plan->lane))
            choose_in_bins(plan, &plan->lane->own_pending, least, most);
        most = least - 1;
    }
    plan->moved_count = plan->count;
}

/* Whole pages if that is within the growth allowed, or else no more than is lacking. */
static uint64_t bytes_to_create(const struct plan *plan)
{
    uint64_t lacking = mp_excess(plan->lacking_bytes, plan->moved_bytes);
    uint64_t whole = mp_round_up(lacking, plan->page_size);
    return whole <= plan->growth ? whole : mp_round_up(lacking, granule_of(plan->pool));
}

static CUresult create_and_map(struct plan *plan)
{
    struct mp_pool *pool = plan->pool;
    CUresult result = CUDA_SUCCESS;
    for (uint64_t left = plan->new_bytes; left > 0 && result == CUDA_SUCCESS;) {
        uint64_t size = mp_min(left, plan->page_size);
        result = mp_page_create(&pool->pages, size, &plan->pages[plan->count]);
        plan->count += result == CUDA_SUCCESS;
        left -= size;
    }
    if (result == CUDA_SUCCESS)
        result = mp_pages_map(&pool->pages, plan->site.address, plan->pages, plan->count,
                              atomic_load(&pool->device->peer_access));
    while (result != CUDA_SUCCESS && plan->count > plan->moved_count)
        mp_page_discard(&pool->pages, plan->pages[--plan->count]);
    return result;
}

/* The span is pending on the latest of the fences that its pages and its base were pending on. */
static struct mp_span *enter_pages(const struct plan *plan)
{
    struct mp_pool *pool = plan->pool;
    uint64_t address = plan->site.address;
    struct mp_span *span = mp_span_loosen_part(&pool->spans, mp_spans_at(&pool->spans, address),
                                               address, plan->moved_bytes + plan->new_bytes);
    for (size_t i = 0; i < plan->count; i++) {
        struct mp_page *page = plan->pages[i];
        if (i < plan->moved_count)
            span->range.serial =
                mp_max(span->range.serial, mp_addresses_move_page(pool, page, address));
        else
            mp_page_place(&pool->pages, page, address);
        address += page->size;
    }
    if (plan->site.base) {
        span = plan->site.base;
        mp_span_loosen(&pool->spans, span);
        mp_span_absorb(&pool->spans, span);
    }
    pool->held_bytes += plan->new_bytes;
    mp_device_note_peak(pool->device);
    return mp_span_settle(&pool->spans, span, (struct mp_fence){plan->lane, span->range.serial});
}

static CUresult carry_out(struct plan *plan, struct mp_span **span)
{
    struct mp_pool *pool = plan->pool;
    if (!mp_spans_prepare(&pool->spans, 2 * plan->moved_count + 2) ||
        !mp_device_charge(pool->device, plan->new_bytes))
        return CUDA_ERROR_OUT_OF_MEMORY;
    CUresult result = create_and_map(plan);
    if (result == CUDA_SUCCESS)
        *span = enter_pages(plan);
    else
        mp_device_refund(pool->device, plan->new_bytes);
    return result;
}

/* Each refusal of the driver lowers the room, and the next plan moves more. */
static CUresult add_pages(struct plan wanted, uint64_t *device_room, struct mp_span **span)
{
    if (wanted.lacking_bytes >= LARGE_GROWTH)
        ask_for_room(wanted.pool, device_room);
    wanted.pages = malloc((wanted.lacking_bytes / MP_SMALLEST_PAGE + 2) * sizeof(struct mp_page *));
    CUresult result = CUDA_ERROR_OUT_OF_MEMORY;
    while (wanted.pages) {
        struct plan plan = wanted;
        plan.room = room_in(plan.pool, *device_room);
        plan.growth = mp_round_down(mp_min(plan.growth, plan.room), granule_of(plan.pool));
        choose_idle_pages(&plan);
        plan.new_bytes = bytes_to_create(&plan);
        if (plan.new_bytes > plan.room)
            break;
        result = carry_out(&plan, span);
        if (result != CUDA_ERROR_OUT_OF_MEMORY || plan.new_bytes == 0)
            break;
        lower_room(plan.pool, plan.new_bytes, device_room);
    }
    free(wanted.pages);
    return result;
}

static struct mp_miss note_miss(struct mp_pool *pool, uint64_t size)
{
    struct mp_miss miss = {.size = size, .held_bytes = pool->held_bytes};
    uint64_t peak = pool->policy.peak_bytes;
    MP_LIST_EACH (link, &pool->lanes.in_use) {
        struct mp_lane *lane = mp_lane_of(link);
        mp_lock(&lane->lock);
        miss.live_bytes += lane->heap.live_bytes;
        peak = mp_max(peak, lane->heap.peak_bytes);
        mp_unlock(&lane->lock);
    }
    pool->policy.peak_bytes = mp_max(peak, miss.live_bytes + size);
    return miss;
}

/* Returns false if slabs must serve. Whole pages may overshoot what is lacking by one page. */
static bool find_site(struct plan *plan, uint64_t size)
{
    struct mp_pool *pool = plan->pool;
    uint64_t slack = mp_round_up(MP_LARGEST_PAGE, granule_of(pool));
    return pool->pages.granule && !atomic_load(&pool->device->shareable) &&
           mp_addresses_find_site(pool, plan->lane, size, slack, &plan->site);
}

static uint64_t page_size_for(const struct mp_pool *pool, const struct mp_miss *miss)
{
    return mp_round_up(mp_policy_page_size(&pool->policy, miss), granule_of(pool));
}

CUresult mp_supply(struct mp_call *call, uint64_t size, uint64_t *device_room,
                   struct mp_span **span)
{
    struct mp_pool *pool = call->pool;
    struct plan plan = {.pool = pool, .lane = call->lane};
    if (!find_site(&plan, size))
        return add_slab(pool, size, device_room, span);
    *span = plan.site.base;
    plan.lacking_bytes = mp_excess(size, *span ? (*span)->range.size : 0);
    if (plan.lacking_bytes == 0)
        return CUDA_SUCCESS;

    uint64_t peak_before = pool->policy.peak_bytes;
    struct mp_miss miss = note_miss(pool, size);
    miss.lacking_bytes = plan.lacking_bytes;
    plan.page_size = page_size_for(pool, &miss);
    plan.growth = mp_policy_growth(&pool->policy, &miss);
    CUresult result = add_pages(plan, device_room, span);
    if (result != CUDA_SUCCESS)
        pool->policy.peak_bytes = peak_before;
    return result;
}

CUresult mp_grow(struct mp_call *call, uint64_t size)
{
    uint64_t room = MP_ROOM_UNKNOWN, *device_room = &room;
    struct mp_span *sp, **span = &sp;
    struct mp_pool *pool = call->pool;
    size = mp_round_up(size, granule_of(pool));
    if (size > room_in(pool, *device_room))
        return CUDA_ERROR_OUT_OF_MEMORY;
    struct plan plan = {.pool = pool, .lane = call->lane, .lacking_bytes = size, .growth = size};
    if (!find_site(&plan, pool->held_bytes + size))
        return add_slab(pool, size, device_room, span);
    struct mp_policy expected = {.peak_bytes = pool->held_bytes + size};
    plan.page_size = page_size_for(pool, &(struct mp_miss){.size = 0});
    plan.page_size =
        mp_round_up(mp_policy_page_size(&expected, &(struct mp_miss){.size = 0}), granule_of(pool));
    return add_pages(plan, device_room, span);
}
