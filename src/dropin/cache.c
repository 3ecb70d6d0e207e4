#include "dropin/cache.h"

#include "dropin/watch_memory.h"

#include <stdlib.h>

/*
 * Of the program's own peak: up to the first the cache grows freely, and past the second it sheds.
 */
#define GROWTH_PERCENT 125
#define GROWTH_SLACK (16 * MP_MIB)
#define MOST_PERCENT 160
#define MOST_SLACK (32 * MP_MIB)

/* A block may serve a request a quarter smaller; when the cache may not grow, any that is small. */
#define LARGEST_LOOSE_FIT (32 * MP_MIB)
/* What live blocks have beyond their requests cannot be given back when memory runs out. */
#define MOST_WASTE (256 * MP_MIB)

#define UNUSED_NANOSECONDS 4000000000U

void mp_cache_init(struct mp_cache *cache)
{
    mp_list_init(&cache->stocks[0].idle);
    mp_list_init(&cache->stocks[1].idle);
    mp_list_init(&cache->pending);
    cache->timeline.open = 1;
}

void mp_cache_clear(struct mp_cache *cache)
{
    while (cache->by_address) {
        struct mp_cached *block = MP_CONTAINER(cache->by_address, struct mp_cached, node);
        mp_cache_remove(cache, block);
        free(block);
    }
    cache->stocks[0].peak_bytes = 0;
    cache->stocks[1].peak_bytes = 0;
    mp_timeline_pass(&cache->timeline, cache->timeline.open++);
    cache->open_frees = 0;
    mp_lock(&cache->record_lock);
    mp_event_drop(cache->last_record);
    cache->last_record = NULL;
    mp_unlock(&cache->record_lock);
}

static void note_cached_bytes(struct mp_cache *cache)
{
    const struct mp_stock *stocks = cache->stocks;
    uint64_t bytes = stocks[0].held_bytes - stocks[0].live_bytes;
    bytes += stocks[1].held_bytes - stocks[1].live_bytes;
    atomic_store_explicit(&cache->cached_bytes, bytes, memory_order_relaxed);
}

static void count_as_live(struct mp_cache *cache, struct mp_cached *block)
{
    struct mp_stock *stock = mp_cache_stock(cache, block->shelf);
    block->range.state = MP_CACHED_LIVE;
    stock->live_bytes += block->range.size;
    stock->needed_bytes += mp_cache_size_for(block->bytes);
    stock->peak_bytes = mp_max(stock->peak_bytes, stock->needed_bytes);
    note_cached_bytes(cache);
}

static void leave_state(struct mp_cache *cache, struct mp_cached *block)
{
    struct mp_stock *stock = mp_cache_stock(cache, block->shelf);
    if (block->range.state == MP_CACHED_LIVE || block->range.state == MP_CACHED_FREEING) {
        stock->live_bytes -= block->range.size;
        stock->needed_bytes -= mp_cache_size_for(block->bytes);
        note_cached_bytes(cache);
        return;
    }
    mp_list_remove(&block->link);
    if (block->range.state == MP_CACHED_IDLE)
        mp_bins_remove(cache->shelves[block->shelf], &block->range);
}

bool mp_cache_add(struct mp_cache *cache, const struct mp_cached *description)
{
    struct mp_bins **shelf = &cache->shelves[description->shelf];
    if (!*shelf)
        *shelf = calloc(1, sizeof **shelf);
    struct mp_cached *block = *shelf ? malloc(sizeof *block) : NULL;
    if (!block)
        return false;
    *block = *description;
    block->node.address = block->range.address;
    /* The driver has issued this address again, so it was freed by a way that we do not see. */
    for (struct mp_cached *stale; (stale = mp_cache_at(cache, block->range.address));) {
        mp_cache_remove(cache, stale);
        free(stale);
    }
    mp_tree_insert(&cache->by_address, &block->node);
    mp_cache_stock(cache, block->shelf)->held_bytes += block->range.size;
    count_as_live(cache, block);
    mp_note_backing(cache, block);
    return true;
}

void mp_cache_remove(struct mp_cache *cache, struct mp_cached *block)
{
    leave_state(cache, block);
    mp_tree_remove(&cache->by_address, &block->node);
    mp_cache_stock(cache, block->shelf)->held_bytes -= block->range.size;
    note_cached_bytes(cache);
    mp_note_backing_gone(block);
}

static struct mp_cached *block_of(struct mp_node *node)
{
    return node ? MP_CONTAINER(node, struct mp_cached, node) : NULL;
}

struct mp_cached *mp_cache_at(const struct mp_cache *cache, uint64_t address)
{
    struct mp_cached *block = block_of(mp_tree_floor(cache->by_address, address));
    return block && address < mp_range_end(&block->range) ? block : NULL;
}

/* The first block that starts at or after `address`, or NULL. */
static struct mp_cached *first_from(const struct mp_cache *cache, uint64_t address)
{
    return block_of(mp_tree_ceiling(cache->by_address, address));
}

bool mp_cache_may_grow(struct mp_cache *cache, enum mp_shelf shelf, uint64_t bytes)
{
    const struct mp_stock *stock = mp_cache_stock(cache, shelf);
    uint64_t size = mp_cache_size_for(bytes);
    uint64_t peak = mp_max(stock->peak_bytes, stock->needed_bytes + size);
    return stock->held_bytes + size <= peak / 100 * GROWTH_PERCENT + GROWTH_SLACK;
}

static bool suits(struct mp_cache *cache, const struct mp_cached *block, uint64_t bytes)
{
    const struct mp_stock *stock = mp_cache_stock(cache, block->shelf);
    uint64_t size = mp_cache_size_for(bytes);
    uint64_t waste = block->range.size - size;
    uint64_t most_waste = mp_min(MOST_WASTE, stock->peak_bytes / 2 + GROWTH_SLACK);
    if (waste > 0 && stock->live_bytes - stock->needed_bytes + waste > most_waste)
        return false;
    return waste <= size / 4 || (block->range.size <= LARGEST_LOOSE_FIT &&
                                 !mp_cache_may_grow(cache, block->shelf, bytes));
}

uint64_t mp_cache_take(struct mp_cache *cache, enum mp_shelf shelf, uint64_t bytes)
{
    const struct mp_bins *bins = cache->shelves[shelf];
    struct mp_cached *block =
        bins ? (struct mp_cached *)mp_bins_best_fit(bins, mp_cache_size_for(bytes)) : NULL;
    if (!block || !suits(cache, block, bytes))
        return 0;
    leave_state(cache, block);
    block->bytes = bytes;
    count_as_live(cache, block);
    return block->range.address;
}

void mp_cache_keep(struct mp_cache *cache, struct mp_cached *block, uint64_t now)
{
    leave_state(cache, block);
    block->range.state = MP_CACHED_IDLE;
    block->freed_at = now;
    mp_bins_insert(cache->shelves[block->shelf], &block->range);
    mp_list_append(&mp_cache_stock(cache, block->shelf)->idle, &block->link);
}

void mp_cache_keep_pending(struct mp_cache *cache, struct mp_cached *block, uint64_t now)
{
    leave_state(cache, block);
    block->range.state = MP_CACHED_PENDING;
    block->range.serial = cache->timeline.open;
    block->freed_at = now;
    mp_list_append(&cache->pending, &block->link);
    cache->open_frees++;
}

void mp_cache_restore(struct mp_cache *cache, const struct mp_cached *removed)
{
    if (!mp_cache_add(cache, removed))
        return;
    struct mp_cached *block = mp_cache_at(cache, removed->range.address);
    if (removed->range.state == MP_CACHED_IDLE)
        mp_cache_keep(cache, block, removed->freed_at);
    else
        mp_cache_keep_pending(cache, block, removed->freed_at);
}

void mp_cache_settle(struct mp_cache *cache)
{
    MP_LIST_EACH (link, &cache->pending) {
        struct mp_cached *block = mp_cached_of(link);
        if (block->range.serial > cache->timeline.passed)
            return;
        mp_cache_keep(cache, block, block->freed_at);
    }
}

struct mp_cached *mp_cache_surplus(struct mp_cache *cache, uint64_t now)
{
    for (struct mp_stock *stock = cache->stocks; stock < cache->stocks + 2; stock++) {
        if (mp_list_is_empty(&stock->idle))
            continue;
        struct mp_cached *oldest = mp_cached_of(stock->idle.next);
        if (now > oldest->freed_at + UNUSED_NANOSECONDS ||
            stock->held_bytes > stock->peak_bytes / 100 * MOST_PERCENT + MOST_SLACK)
            return oldest;
    }
    return NULL;
}

/* A granule comes free with the last of the blocks in it. */
uint64_t mp_cache_free_bytes(const struct mp_cache *cache)
{
    uint64_t bytes = 0;
    if (cache->stocks[0].held_bytes == cache->stocks[0].live_bytes)
        return 0;
    for (const struct mp_cached *block = first_from(cache, 0); block;) {
        uint64_t start = mp_round_down(block->range.address, MP_GRANULE);
        uint64_t end = mp_round_up(mp_range_end(&block->range), MP_GRANULE);
        bool is_free = true;
        for (; block && block->range.address < end;
             block = first_from(cache, mp_range_end(&block->range)))
            is_free &= block->shelf == MP_SHELF_DEVICE && block->range.state >= MP_CACHED_PENDING;
        bytes += is_free ? end - start : 0;
    }
    return bytes;
}
