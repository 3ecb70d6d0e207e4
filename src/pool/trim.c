#include "pool/trim.h"

#include "host/limit.h"
#include "host/shrink.h"
#include "pool/addresses.h"
#include "pool/debts.h"
#include "pool/drain.h"
#include "pool/fence.h"
#include "pool/recorded.h"
#include "pool/start.h"
#include "pool/supply.h"
#include "pool/wait.h"

static bool holds_more_than(const struct mp_device *device, uint64_t bytes)
{
    return atomic_load(&device->held_bytes) > bytes;
}

static bool is_ready(struct mp_pool *pool, const struct mp_page *page)
{
    const struct mp_span *span = mp_spans_at(&pool->spans, page->node.address);
    return span->range.state == MP_SPAN_READY && mp_range_end(&span->range) >= mp_page_end(page);
}

static CUresult release_slab(struct mp_pool *pool, struct mp_page *slab)
{
    /* Freeing a slab is context-wide. */
    if (mp_capture_in_progress())
        return CUDA_SUCCESS;
    uint64_t size = slab->size;
    mp_spans_remove(&pool->spans, mp_spans_at(&pool->spans, slab->node.address));
    mp_page_displace(&pool->pages, slab);
    pool->held_bytes -= size;
    pool->pages.driver_calls++;
    atomic_fetch_add(&pool->device->slabs_leaving, 1);

    mp_unlock(&pool->lock);
    CUresult result = mp_slab_release(slab);
    mp_lock(&pool->lock);

    if (result == CUDA_SUCCESS) {
        mp_device_refund(pool->device, size);
    } else if (mp_spans_prepare(&pool->spans, 1)) {
        mp_page_place(&pool->pages, slab, slab->node.address);
        mp_supply_enter_slab(pool, slab);
    }
    atomic_fetch_sub(&pool->device->slabs_leaving, 1);
    return result;
}

CUresult mp_pool_release(struct mp_pool *pool, uint64_t keep_bytes)
{
    CUresult result = CUDA_SUCCESS;
    /* From the top down, so that what stays is still one span. */
    struct mp_page *page = mp_pages_before(&pool->pages, UINT64_MAX);
    while (page && result == CUDA_SUCCESS && holds_more_than(pool->device, keep_bytes)) {
        uint64_t address = page->node.address;
        if (is_ready(pool, page))
            result =
                page->is_slab ? release_slab(pool, page) : mp_addresses_release_page(pool, page);
        page = mp_pages_before(&pool->pages, address);
    }
    return result;
}

void mp_pool_undo_growth(struct mp_pool *pool, uint64_t held_before)
{
    uint64_t grown = mp_excess(pool->held_bytes, held_before);
    if (grown > 0 && mp_pool_uses_pages(pool))
        mp_pool_release(pool, mp_excess(atomic_load(&pool->device->held_bytes), grown));
}

/* After a trim, the past is no guide to what the pool should hold. */
static void forget_peaks(struct mp_pool *pool)
{
    pool->policy = (struct mp_policy){0};
    MP_LIST_EACH (link, &pool->lanes.in_use) {
        struct mp_lane *lane = mp_lane_of(link);
        mp_lane_lock(lane);
        lane->heap.peak_bytes = lane->heap.live_bytes;
        mp_lane_unlock(lane);
    }
}

CUresult mp_pool_shed(struct mp_pool *pool, uint64_t keep_bytes)
{
    mp_pool_drain_all(pool);
    mp_pool_poll(pool);
    return mp_pool_uses_pages(pool) ? mp_pool_release(pool, keep_bytes) : CUDA_SUCCESS;
}

CUresult mp_pool_trim(struct mp_pool *pool, uint64_t keep_bytes)
{
    mp_pool_drain_all(pool);
    mp_pool_poll(pool);
    CUresult result = mp_pool_release(pool, keep_bytes);
    if (result == CUDA_SUCCESS && holds_more_than(pool->device, keep_bytes) &&
        mp_pool_awaitable_bytes(pool) > 0) {
        result = mp_pool_wait(pool);
        if (result == CUDA_SUCCESS)
            result = mp_pool_release(pool, keep_bytes);
    }
    mp_addresses_release_vacant(pool);
    mp_pool_sweep(pool);
    forget_peaks(pool);
    return result;
}

CUresult mp_device_shrink(struct mp_device *device, mp_shrink shrink, uint64_t keep_bytes,
                          const struct mp_pool *spared)
{
    for (struct mp_pool *pool = mp_pools(); pool; pool = pool->older) {
        if (pool->device != device || pool == spared || !mp_pool_living_context(pool) ||
            (keep_bytes > 0 && !holds_more_than(device, keep_bytes)))
            continue;
        struct mp_call call;
        CUresult result = mp_call_begin_in(&call, MILLPOND_ANY_STREAM, pool);
        if (result == CUDA_SUCCESS) {
            result = shrink(pool, keep_bytes);
            mp_call_end(&call);
        }
        if (result != CUDA_SUCCESS && result != CUDA_ERROR_CONTEXT_IS_DESTROYED)
            return result;
    }
    return CUDA_SUCCESS;
}

static millpond_status trim_host(uint64_t keep_bytes)
{
    CUresult result = mp_host_shrink(keep_bytes);
    atomic_store(&mp_host.peak_held_bytes, 0);
    mp_host_note_peak();
    return result == CUDA_SUCCESS ? MILLPOND_OK : mp_driver_fail(result, "trim the pool");
}

millpond_status millpond_trim(int device, size_t keep_bytes)
{
    int first = 0;
    int end = 0;
    millpond_status status = mp_devices_named(device, &first, &end);
    if (status == MILLPOND_OK) {
        mp_check_inspect(NULL);
        mp_debts_pay();
    }
    struct mp_watch watch = mp_watch_memory(MP_NO_STREAM);
    if (status == MILLPOND_OK && device == MILLPOND_HOST)
        status = trim_host(keep_bytes);
    for (int i = first; i < end; i++) {
        struct mp_device *trimmed = mp_device(i);
        CUresult result = mp_device_shrink(trimmed, mp_pool_trim, keep_bytes, NULL);
        if (result != CUDA_SUCCESS)
            status = mp_driver_fail(result, "trim the pool");
        atomic_store(&trimmed->peak_held_bytes, 0);
        mp_device_note_peak(trimmed);
    }
    return mp_watched_change(&watch, status);
}
