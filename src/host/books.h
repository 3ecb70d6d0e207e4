/*
 * The host memory of one context: a heap for each kind, made of slabs that are never joined, since
 * the driver refuses a copy that runs from one into the next.
 *
 * A block stays in its heap until it has no owner and all its fences have passed. The pool's lock
 * guards everything in it. It is taken before a context's lock, never together with another
 * pool's, and never held to take or return a slab or to wait. A pool is never freed: when its
 * context has died it is emptied, and serves the next.
 */
#ifndef MILLPOND_HOST_BOOKS_H
#define MILLPOND_HOST_BOOKS_H

#include "host/slab.h"
#include "order/context.h"

/* One for each kind, and one for the pinned buffers of staged copies. */
enum mp_host_shelf {
    MP_HOST_PINNED,
    MP_HOST_WRITE_COMBINED,
    MP_HOST_MAPPED,
    MP_HOST_PAGEABLE,
    MP_HOST_STAGING,
    MP_HOST_SHELVES
};

struct mp_host_pool {
    /* These two are read without the lock. `context` is NULL while the pool is unused. */
    struct mp_host_pool *older;
    _Atomic(struct mp_context *) context;

    _Alignas(MP_CACHE_LINE) struct mp_lock lock;
    struct mp_traits traits;
    struct mp_node *slabs;
    uint64_t held_bytes;
    /* Of staging slabs, held or on their way here. */
    uint64_t staging_bytes;
    /* The blocks that have no owner, and wait for their fences. */
    uint64_t pending_blocks;
    uint64_t pending_bytes;
    uint64_t pending_padding_bytes;
    uint64_t driver_calls;
    /* See fences.h. */
    struct mp_link queues;
    uint64_t fences_made;
    uint64_t fence_count;
    uint64_t poll_at;
    uint64_t context_wide_bytes;
    struct mp_heap heaps[MP_HOST_SHELVES];
};

struct mp_host_block {
    struct mp_heap *heap;
    struct mp_range *range;
};

/* What all pools share. */
struct mp_host {
    _Atomic uint64_t limit_bytes;
    _Atomic millpond_host_kind kind;
    atomic_uint copy_threads;
    /* Rises before memory is taken and falls after it is returned, so the limit is never passed. */
    _Atomic uint64_t held_bytes;
    _Atomic uint64_t peak_held_bytes;
    /* Slabs that are being taken or returned, and so are in no pool. */
    atomic_uint slabs_in_transit;
    /* Counts allocations and frees, so that a request can tell whether it has lost a race. */
    atomic_uint changes;
};

extern struct mp_host mp_host;

static inline struct mp_host_slab *mp_host_slab_of(struct mp_node *node)
{
    return node ? MP_CONTAINER(node, struct mp_host_slab, node) : NULL;
}

/* The pool is locked for all of these. */

/* The slab that holds `address`, and the first that starts after it; or NULL. */
struct mp_host_slab *mp_host_slab_at(const struct mp_host_pool *pool, uint64_t address);
struct mp_host_slab *mp_host_slab_after(const struct mp_host_pool *pool, uint64_t address);

bool mp_host_slab_is_idle(const struct mp_host_slab *slab);

/* The slab's heap must be prepared. Returns the idle range that the slab has become. */
struct mp_range *mp_host_slab_enter(struct mp_host_pool *pool, struct mp_host_slab *slab);

/* The slab must be idle. */
void mp_host_slab_remove(struct mp_host_pool *pool, struct mp_host_slab *slab);

/* Makes a block with one owner from an idle range, in a prepared heap. */
struct mp_range *mp_host_block_carve(struct mp_heap *heap, struct mp_range *idle, uint64_t bytes);

/* Each leaves the block idle if nothing else keeps it. */
void mp_host_block_drop_owner(struct mp_host_pool *pool, struct mp_host_block block);
void mp_host_block_drop_fence(struct mp_host_pool *pool, struct mp_host_block block);

void mp_host_pool_add_stats(const struct mp_host_pool *pool, millpond_stats *stats);

/* Forgets every slab and block, when the context has ended. The fences must be gone. */
void mp_host_pool_clear(struct mp_host_pool *pool);

#endif
