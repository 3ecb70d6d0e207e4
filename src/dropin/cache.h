/*
 * The books of one context's cache: which of the driver's allocations the program has, and which
 * we keep. A block is always a whole driver allocation, but nothing here allocates or frees one.
 * The caller holds the cache's lock, which is never held across a driver call that waits.
 */
#ifndef MILLPOND_DROPIN_CACHE_H
#define MILLPOND_DROPIN_CACHE_H

#include "dropin/contract.h"
#include "heap/bins.h"
#include "heap/tree.h"
#include "order/timeline.h"
#include "os/size.h"

/* The driver packs smaller allocations into granules, and rounds larger ones up to them. */
#define MP_GRANULE (2 * MP_MIB)

/* Blocks are alike only on one shelf: device memory, cuMemAllocHost, or cuMemHostAlloc + flags. */
enum mp_shelf {
    MP_SHELF_DEVICE,
    MP_SHELF_HOST,
    MP_SHELF_HOST_FLAGS,
    MP_SHELF_COUNT = MP_SHELF_HOST_FLAGS + 8
};

enum mp_cached_state {
    MP_CACHED_LIVE,
    /* Its free is waiting for the device. */
    MP_CACHED_FREEING,
    /* Freed without a wait, and behind the fence in its serial. */
    MP_CACHED_PENDING,
    MP_CACHED_IDLE
};

struct mp_cached {
    /* What the driver gave, and the state. */
    struct mp_range range;
    struct mp_node node;
    /* In the pending or the idle list. */
    struct mp_link link;
    /* What the program asked for. */
    uint64_t bytes;
    uint64_t freed_at;
    enum mp_shelf shelf;
    /* Something outside the cache knows this allocation, so its free must be a real one. */
    bool is_exposed;
};

/* Device memory and pinned memory are bounded apart. */
struct mp_stock {
    /* What live blocks would take from the driver without us, now and at most, and do take. */
    uint64_t needed_bytes;
    uint64_t peak_bytes;
    uint64_t live_bytes;
    uint64_t held_bytes;
    /* Longest unused first. */
    struct mp_link idle;
};

struct mp_cache {
    /* Read without the lock. A cache is never freed; `context` is NULL while it is unused. */
    struct mp_cache *older;
    _Atomic(struct mp_context *) context;
    int device;
    struct mp_run_tally *tally;

    _Alignas(MP_CACHE_LINE) struct mp_lock lock;
    /* Context-wide calls under way, which a capture must not begin across. */
    atomic_uint wide_calls;
    /* Blocks that have left the books and are on their way back to the driver. */
    atomic_uint leaving;
    /* Of the blocks that are not live. Written under the lock. */
    _Atomic uint64_t cached_bytes;
    /* The driver's pitch for one byte, by element size; 0 until it has been asked. */
    _Atomic size_t pitch_units[3];
    struct mp_node *by_address;
    struct mp_stock stocks[2];
    struct mp_bins *shelves[MP_SHELF_COUNT];
    /* Oldest first. */
    struct mp_link pending;
    struct mp_timeline timeline;
    unsigned open_frees;

    /* Frees that arrive while an event is being recorded share the next. Taken after `lock`. */
    _Alignas(MP_CACHE_LINE) struct mp_lock record_lock;
    _Atomic uint64_t records_begun;
    struct mp_event *last_record;
};

static inline struct mp_stock *mp_cache_stock(struct mp_cache *cache, enum mp_shelf shelf)
{
    return &cache->stocks[shelf != MP_SHELF_DEVICE];
}

static inline struct mp_cached *mp_cached_of(struct mp_link *link)
{
    return MP_CONTAINER(link, struct mp_cached, link);
}

/* What to ask of the driver: no more than it would take for `bytes` anyway. */
static inline uint64_t mp_cache_size_for(uint64_t bytes)
{
    return mp_round_up(bytes, bytes < MP_GRANULE ? MP_ALIGNMENT : MP_GRANULE);
}

void mp_cache_init(struct mp_cache *cache);

/* Forgets every block, when the context has taken them with it. */
void mp_cache_clear(struct mp_cache *cache);

/* Enters a block as live. False if host memory has run out. */
bool mp_cache_add(struct mp_cache *cache, const struct mp_cached *description);

/* Takes a block out of the books, in any state. The caller frees the record. */
void mp_cache_remove(struct mp_cache *cache, struct mp_cached *block);

/* The block that holds `address`, or NULL. */
struct mp_cached *mp_cache_at(const struct mp_cache *cache, uint64_t address);

/* Makes an idle block live, if there is one that suits. Returns its address, or 0. */
uint64_t mp_cache_take(struct mp_cache *cache, enum mp_shelf shelf, uint64_t bytes);

/* Whether a new block for `bytes` would leave the cache near the program's own peak. */
bool mp_cache_may_grow(struct mp_cache *cache, enum mp_shelf shelf, uint64_t bytes);

/* The two ways in which a block that is being freed joins the cache. */
void mp_cache_keep(struct mp_cache *cache, struct mp_cached *block, uint64_t now);
void mp_cache_keep_pending(struct mp_cache *cache, struct mp_cached *block, uint64_t now);

/* Enters a copy of a block that was removed while it was idle or pending. */
void mp_cache_restore(struct mp_cache *cache, const struct mp_cached *removed);

/* Makes idle the pending blocks whose fence has passed. */
void mp_cache_settle(struct mp_cache *cache);

/* An idle block that should go, as too many or as unused for too long; or NULL. */
struct mp_cached *mp_cache_surplus(struct mp_cache *cache, uint64_t now);

/* What the driver would have free, besides what it has, if the program's frees had been real. */
uint64_t mp_cache_free_bytes(const struct mp_cache *cache);

#endif
