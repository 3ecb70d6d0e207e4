#include "host/books.h"

struct mp_host mp_host;

struct mp_host_slab *mp_host_slab_at(const struct mp_host_pool *pool, uint64_t address)
{
    struct mp_host_slab *slab = mp_host_slab_of(mp_tree_floor(pool->slabs, address));
    return slab && address - slab->node.address < slab->size ? slab : NULL;
}

struct mp_host_slab *mp_host_slab_after(const struct mp_host_pool *pool, uint64_t address)
{
    return mp_host_slab_of(mp_tree_ceiling(pool->slabs, address + 1));
}

bool mp_host_slab_is_idle(const struct mp_host_slab *slab)
{
    const struct mp_range *first = slab->edge->above;
    return first->state == MP_RANGE_IDLE && first->size == slab->size;
}

static uint64_t staging_bytes_of(const struct mp_host_pool *pool, const struct mp_host_slab *slab)
{
    return slab->heap == &pool->heaps[MP_HOST_STAGING] ? slab->size : 0;
}

struct mp_range *mp_host_slab_enter(struct mp_host_pool *pool, struct mp_host_slab *slab)
{
    struct mp_range addresses = {.address = slab->node.address, .size = slab->size};
    mp_tree_insert(&pool->slabs, &slab->node);
    pool->held_bytes += slab->size;
    pool->staging_bytes += staging_bytes_of(pool, slab);
    return mp_heap_add(slab->heap, &addresses, (struct mp_runs){NULL, NULL}, &slab->edge);
}

void mp_host_slab_remove(struct mp_host_pool *pool, struct mp_host_slab *slab)
{
    MP_ASSERT(mp_host_slab_is_idle(slab));
    mp_heap_cut(slab->heap, slab->edge, slab->edge->above);
    mp_tree_remove(&pool->slabs, &slab->node);
    pool->held_bytes -= slab->size;
    pool->staging_bytes -= staging_bytes_of(pool, slab);
}

struct mp_range *mp_host_block_carve(struct mp_heap *heap, struct mp_range *idle, uint64_t bytes)
{
    struct mp_range *range = mp_heap_carve(heap, idle, bytes);
    atomic_fetch_add_explicit(&mp_host.changes, 1, memory_order_relaxed);
    range->owners = 1;
    range->fences = 0;
    return range;
}

static void settle(struct mp_host_pool *pool, struct mp_host_block block)
{
    if (block.range->owners > 0 || block.range->fences > 0)
        return;
    pool->pending_blocks--;
    pool->pending_bytes -= block.range->size;
    pool->pending_padding_bytes -= block.range->padding;
    mp_heap_free(block.heap, block.range->address);
    mp_heap_flush(block.heap);
}

void mp_host_block_drop_owner(struct mp_host_pool *pool, struct mp_host_block block)
{
    if (--block.range->owners > 0)
        return;
    atomic_fetch_add_explicit(&mp_host.changes, 1, memory_order_relaxed);
    pool->pending_blocks++;
    pool->pending_bytes += block.range->size;
    pool->pending_padding_bytes += block.range->padding;
    settle(pool, block);
}

void mp_host_block_drop_fence(struct mp_host_pool *pool, struct mp_host_block block)
{
    block.range->fences--;
    settle(pool, block);
}

void mp_host_pool_add_stats(const struct mp_host_pool *pool, millpond_stats *stats)
{
    uint64_t block_bytes = 0;
    uint64_t padding_bytes = 0;
    uint64_t blocks = 0;
    for (const struct mp_heap *heap = pool->heaps; heap < pool->heaps + MP_HOST_SHELVES; heap++) {
        block_bytes += heap->live_bytes;
        padding_bytes += heap->padding_bytes;
        blocks += heap->block_count;
        stats->idle_bytes += heap->idle.bytes;
    }
    padding_bytes -= pool->pending_padding_bytes;
    stats->held_bytes += pool->held_bytes;
    stats->requested_bytes += block_bytes - pool->pending_bytes - padding_bytes;
    stats->padding_bytes += padding_bytes;
    stats->pending_bytes += pool->pending_bytes;
    stats->live_blocks += blocks - pool->pending_blocks;
    stats->driver_calls += pool->driver_calls;
    stats->fences += pool->fences_made;
}

void mp_host_pool_clear(struct mp_host_pool *pool)
{
    while (pool->slabs) {
        struct mp_host_slab *slab = mp_host_slab_of(pool->slabs);
        mp_tree_remove(&pool->slabs, &slab->node);
        pool->staging_bytes -= staging_bytes_of(pool, slab);
        mp_host_slab_forget(slab);
    }
    for (int shelf = 0; shelf < MP_HOST_SHELVES; shelf++)
        mp_heap_clear(&pool->heaps[shelf]);
    atomic_fetch_sub(&mp_host.held_bytes, pool->held_bytes);
    pool->held_bytes = 0;
    pool->pending_blocks = 0;
    pool->pending_bytes = 0;
    pool->pending_padding_bytes = 0;
}
