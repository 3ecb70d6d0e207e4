#include "host/validate.h"

#include "host/pools.h"

struct tally {
    millpond_stats stats;
    uint64_t fences;
};

static const char *check_range(const struct mp_range *range, struct tally *tally)
{
    if (range->above->below != range)
        return "a host slab's ring is broken";
    if (range->state == MP_RANGE_IDLE) {
        tally->stats.idle_bytes += range->size;
        return range->above->state == MP_RANGE_IDLE ? "two idle host ranges are neighbours" : NULL;
    }
    tally->fences += range->fences;
    if (range->owners == 0) {
        tally->stats.pending_bytes += range->size;
        return range->fences == 0 ? "a host block is pending on nothing" : NULL;
    }
    tally->stats.live_blocks++;
    tally->stats.requested_bytes += range->size - range->padding;
    tally->stats.padding_bytes += range->padding;
    return NULL;
}

static const char *check_slab(const struct mp_host_slab *slab, struct tally *tally)
{
    uint64_t address = slab->node.address;
    for (struct mp_range *range = slab->edge->above; range != slab->edge; range = range->above) {
        const char *broken = check_range(range, tally);
        if (broken)
            return broken;
        if (range->address != address)
            return "a host slab has a gap";
        if (range->state == MP_RANGE_LIVE && mp_heap_find(slab->heap, address) != range)
            return "a host block is not in its table";
        address += range->size;
    }
    tally->stats.held_bytes += slab->size;
    return address == slab->node.address + slab->size ? NULL
                                                      : "a host slab's ranges do not fill it";
}

static const char *check_pool(const struct mp_host_pool *pool)
{
    struct tally tally = {0};
    const char *broken = NULL;
    for (const struct mp_host_slab *slab = mp_host_slab_after(pool, 0); slab && !broken;
         slab = mp_host_slab_after(pool, slab->node.address))
        broken = check_slab(slab, &tally);
    for (int shelf = 0; shelf < MP_HOST_SHELVES && !broken; shelf++)
        broken = mp_bins_validate(&pool->heaps[shelf].idle);
    if (broken)
        return broken;
    if (tally.fences != pool->fence_count)
        return "the host blocks' fences differ from the pool's";

    millpond_stats books = {0};
    mp_host_pool_add_stats(pool, &books);
    const millpond_stats *seen = &tally.stats;
    bool agree = books.held_bytes == seen->held_bytes && books.idle_bytes == seen->idle_bytes &&
                 books.requested_bytes == seen->requested_bytes &&
                 books.padding_bytes == seen->padding_bytes &&
                 books.pending_bytes == seen->pending_bytes &&
                 books.live_blocks == seen->live_blocks &&
                 books.held_bytes <= atomic_load(&mp_host.held_bytes);
    return agree ? NULL : "the host accounts differ from the slabs";
}

const char *mp_host_validate(void)
{
    const char *broken = NULL;
    for (struct mp_host_pool *pool = mp_host_pools(); pool && !broken; pool = pool->older) {
        mp_lock(&pool->lock);
        broken = check_pool(pool);
        mp_unlock(&pool->lock);
    }
    return broken;
}
