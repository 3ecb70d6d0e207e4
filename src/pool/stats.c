#include "pool/stats.h"

#include "host/pools.h"
#include "os/error.h"
#include "pool/debts.h"
#include "pool/fence.h"
#include "pool/start.h"
#include "pool/structs.h"

/* To the caller, a parked block has been freed. */
static void add_heap_stats(const struct mp_heap *heap, millpond_stats *stats)
{
    uint64_t padding_bytes = heap->padding_bytes;
    for (const struct mp_range *block = heap->parked; block; block = block->next_in_table)
        padding_bytes -= block->padding;
    stats->requested_bytes += heap->live_bytes - heap->parked_bytes - padding_bytes;
    stats->padding_bytes += padding_bytes;
    stats->pending_bytes += heap->parked_bytes;
    stats->idle_bytes += heap->idle.bytes;
    stats->live_blocks += heap->block_count - heap->parked_count;
}

static void add_pool_stats(struct mp_pool *pool, millpond_stats *stats)
{
    stats->held_bytes += pool->held_bytes;
    stats->pending_bytes += pool->spans.pending_bytes;
    stats->idle_bytes += pool->spans.ready.bytes;
    stats->driver_calls += pool->pages.driver_calls;
    stats->fences += pool->fences;
    stats->page_moves += pool->page_moves;
    MP_LIST_EACH (link, &pool->lanes.in_use) {
        struct mp_lane *lane = mp_lane_of(link);
        mp_lane_lock(lane);
        add_heap_stats(&lane->heap, stats);
        mp_lane_unlock(lane);
    }
}

static uint64_t largest_in(const struct mp_bins *bins)
{
    uint64_t largest = 0;
    for (const struct mp_range *range = mp_bins_top(bins); range; range = range->next_in_bin)
        largest = mp_max(largest, range->size);
    return largest;
}

static uint64_t largest_hole(struct mp_pool *pool)
{
    uint64_t largest = largest_in(&pool->spans.ready);
    MP_LIST_EACH (link, &pool->lanes.in_use) {
        struct mp_lane *lane = mp_lane_of(link);
        mp_lane_lock(lane);
        largest = mp_max(largest, largest_in(&lane->heap.idle));
        mp_lane_unlock(lane);
    }
    return largest;
}

static const char *why_pending(struct mp_pool *pool)
{
    if (pool->spans.pending_bytes == 0)
        return "";
    if (mp_capture_in_progress())
        return " (a graph capture rules out waiting for the context)";
    return " (on graphs or queued work)";
}

millpond_status mp_fail_out_of_memory(struct mp_pool *pool, uint64_t bytes)
{
    const struct mp_device *device = pool->device;
    millpond_stats stats = {0};
    add_pool_stats(pool, &stats);
    size_t free_bytes = 0;
    size_t total_bytes = 0;
    mp_cuda.mem_get_info(&free_bytes, &total_bytes);
    uint64_t limit = atomic_load(&device->limit_bytes);
    return mp_fail(MILLPOND_ERROR_OUT_OF_MEMORY,
                   "out of memory on device %d: asked for %s; limit %s; %s held, of which %s in "
                   "use, %s pending%s and %s idle in partly used pages (largest hole %s); %s in "
                   "use elsewhere; %s free on the device",
                   device->ordinal, mp_size_format(bytes).text,
                   limit == MILLPOND_NO_LIMIT ? "none" : mp_size_format(limit).text,
                   mp_size_format(stats.held_bytes).text,
                   mp_size_format(stats.requested_bytes + stats.padding_bytes).text,
                   mp_size_format(stats.pending_bytes).text, why_pending(pool),
                   mp_size_format(stats.idle_bytes).text, mp_size_format(largest_hole(pool)).text,
                   mp_size_format(mp_excess(total_bytes - free_bytes, stats.held_bytes)).text,
                   mp_size_format(free_bytes).text);
}

/* A pool whose context cannot be entered is counted as it stands. */
static void add_fresh_stats(struct mp_pool *pool, millpond_stats *stats)
{
    struct mp_call call;
    if (mp_call_begin_in(&call, MILLPOND_ANY_STREAM, pool) == CUDA_SUCCESS) {
        mp_pool_poll(pool);
        mp_call_end(&call);
    }
    mp_lock(&pool->lock);
    add_pool_stats(pool, stats);
    mp_unlock(&pool->lock);
}

millpond_status millpond_get_stats(int device, millpond_stats *stats)
{
    int first = 0;
    int end = 0;
    millpond_status status = mp_struct_validate(stats, "millpond_stats");
    if (status == MILLPOND_OK)
        status = mp_devices_named(device, &first, &end);
    if (status != MILLPOND_OK)
        return status;

    if (device == MILLPOND_HOST)
        mp_host_poll_all();
    if (mp_is_checking())
        mp_debts_pay();
    millpond_stats sum = device == MILLPOND_HOST ? mp_host_stats() : (millpond_stats){0};
    for (struct mp_pool *pool = mp_pools(); pool; pool = pool->older) {
        if (pool->device->ordinal >= first && pool->device->ordinal < end)
            add_fresh_stats(pool, &sum);
    }
    for (int i = first; i < end; i++)
        sum.peak_held_bytes += atomic_load(&mp_device(i)->peak_held_bytes);
    sum.peak_held_bytes = mp_max(sum.peak_held_bytes, sum.held_bytes);
    if (mp_is_checking())
        mp_check_correct(&sum, device);
    mp_struct_fill(stats, &sum, sizeof sum);
    return MILLPOND_OK;
}
