/*
 * A pool on paper: the real heap, spans, loans, plot and policy, with no memory behind them. With
 * one stream and no free, nothing is pending and no page is wholly idle. So of the ladder in
 * allocate.c only the rungs below can serve, and no page moves.
 */
#include "pool/cost.h"

#include "os/os.h"
#include "pool/drain.h"
#include "pool/loan.h"
#include "pool/plot.h"

#include <stdlib.h>

struct model {
    struct mp_pool pool;
    struct mp_lane *lane;
    struct mp_cost_device device;
};

static struct mp_miss describe_miss(const struct model *model, uint64_t size)
{
    const struct mp_heap *heap = &model->lane->heap;
    return (struct mp_miss){.size = size,
                            .capacity_bytes = model->device.total_bytes,
                            .held_bytes = model->pool.held_bytes,
                            .live_bytes = heap->live_bytes,
                            .big_block_count = heap->big_block_count,
                            .allocations = heap->allocations,
                            .peak_bytes = heap->live_bytes + size};
}

static struct mp_span *add_slab(struct mp_pool *pool, const struct mp_miss *miss)
{
    uint64_t size = mp_policy_slab_size(miss->size, pool->held_bytes);
    struct mp_span *span = mp_spans_add(&pool->spans, MP_SMALL_PAGE + pool->held_bytes, size);
    pool->held_bytes += size;
    return mp_span_settle(&pool->spans, span, MP_NO_FENCE);
}

static struct mp_span *add_pages(struct model *model, const struct mp_miss *miss)
{
    struct mp_pool *pool = &model->pool;
    struct mp_spans *spans = &pool->spans;
    if (pool->held_bytes == 0)
        mp_span_vacate(spans, mp_spans_add(spans, MP_SMALL_PAGE, MP_LARGEST_RANGE));
    struct mp_plot_request request = {pool, model->lane, miss->size, mp_policy_page_size(miss),
                                      false};
    struct mp_plot plot;
    if (!mp_plot_find(&request, &plot))
        return NULL;
    uint64_t size = mp_round_up(plot.lacking_bytes, request.page_size);
    if (size > 0) {
        struct mp_span *vacant = mp_span_of(mp_bins_top(&spans->gaps));
        mp_span_settle(spans, mp_span_loosen_part(spans, vacant, vacant->range.address, size),
                       MP_NO_FENCE);
        pool->held_bytes += size;
    }
    return mp_span_gather(spans, mp_spans_at(spans, plot.start), model->lane);
}

static struct mp_span *find_span(struct model *model, uint64_t size)
{
    struct mp_pool *pool = &model->pool;
    struct mp_span *span = mp_lane_best_loan(pool, model->lane, size);
    if (span)
        return span;
    mp_lane_drain(pool, model->lane);
    span = mp_lane_best_loan(pool, model->lane, size);
    if (span || !mp_spans_prepare(&pool->spans, 3))
        return span;
    struct mp_miss miss = describe_miss(model, size);
    span = model->device.has_virtual_memory ? add_pages(model, &miss) : add_slab(pool, &miss);
    mp_policy_note(&pool->policy, &miss, false);
    return span;
}

static bool allocate(struct model *model, uint64_t size)
{
    struct mp_lane *lane = model->lane;
    if (!mp_heap_prepare(&lane->heap))
        return false;
    if (size == 0 || mp_heap_allocate(&lane->heap, size))
        return true;
    struct mp_span *span = find_span(model, size);
    if (!span)
        return false;
    mp_lane_lock(lane);
    struct mp_range *idle = mp_lane_borrow(&model->pool, lane, span, size);
    if (idle)
        mp_heap_carve(&lane->heap, idle, size);
    mp_lane_unlock(lane);
    mp_lane_refill(&model->pool, lane);
    return idle != NULL;
}

static void destroy(struct model *model)
{
    struct mp_spans *spans = &model->pool.spans;
    for (struct mp_span *span; (span = mp_spans_from(spans, 0));)
        mp_spans_remove(spans, span);
    while (spans->spare) {
        struct mp_span *span = spans->spare;
        spans->spare = mp_span_above(span);
        free(span);
    }
    if (model->lane)
        mp_heap_clear(&model->lane->heap);
    mp_os_aligned_delete(model->lane);
    mp_os_aligned_delete(model);
}

bool mp_predict_pool(struct mp_cost_device device, millpond_cost *costs, size_t count)
{
    struct model *model = mp_os_aligned_new(sizeof *model);
    if (!model)
        return false;
    model->device = device;
    mp_lanes_init(&model->pool.lanes, &model->pool);
    struct mp_stream_key key = {.kind = MP_STREAM_IDENTIFIED};
    model->lane = mp_lanes_add(&model->pool.lanes, &key);
    bool succeeded = model->lane != NULL;
    for (size_t i = 0; i < count && succeeded; i++) {
        uint64_t held_before = model->pool.held_bytes;
        succeeded = allocate(model, costs[i].padded_bytes);
        costs[i].pool_bytes = model->pool.held_bytes - held_before;
        costs[i].pool_idle_bytes = model->pool.held_bytes - model->lane->heap.live_bytes;
    }
    destroy(model);
    return succeeded;
}
