/*
 * The pool of one context: its pages, its shared heap and its lanes.
 *
 * The pool's lock guards everything in it but the lanes' heaps. It is taken before a lane's lock,
 * never together with another pool's, and never held while waiting for the GPU. A pool is never
 * freed: when its context has died it is emptied, and serves the next context on its device.
 */
#ifndef MILLPOND_POOL_POOL_H
#define MILLPOND_POOL_POOL_H

#include "check/check.h"
#include "pages/pages.h"
#include "pool/device.h"
#include "pool/policy.h"
#include "pool/spans.h"

struct mp_pool {
    /* These three are read without the lock. `context` is NULL while the pool is unused. */
    struct mp_pool *older;
    struct mp_device *device;
    _Atomic(struct mp_context *) context;

    _Alignas(MP_CACHE_LINE) struct mp_lock lock;
    uint64_t held_bytes;
    uint64_t fences;
    uint64_t page_moves;
    /* What the recording, if there is one, last said of it. */
    uint64_t recorded_held_bytes;
    uint64_t recorded_pending_bytes;
    /* The number of lanes at which the next new one first retires those not needed. */
    size_t sweep_at;
    /* A request has lost to other threads what it waited for, and they should let it go first. */
    bool has_starving_request;
    /* Until the any-stream lane has passed this serial, its fences must cover every context. */
    uint64_t all_contexts_serial;
    /* The lane of MILLPOND_ANY_STREAM. Its fences cover the whole context. */
    struct mp_lane *any;
    struct mp_pages pages;
    struct mp_spans spans;
    struct mp_lanes lanes;
    struct mp_policy policy;
};

/* A call in progress on a stream: the stream is entered, the pool locked and the lane in use. */
struct mp_call {
    struct mp_stream stream;
    struct mp_pool *pool;
    struct mp_lane *lane;
};

/* Returns whether it had to queue. */
static inline bool mp_pool_lock(struct mp_pool *pool)
{
    if (mp_lock_try(&pool->lock))
        return false;
    mp_lock_wait(&pool->lock);
    return true;
}

static inline bool mp_pool_uses_pages(const struct mp_pool *pool)
{
    return pool->pages.granule && !atomic_load(&pool->device->shareable) && !mp_is_checking();
}

static inline uint64_t mp_pool_smallest_page(const struct mp_pool *pool)
{
    return mp_round_up(MP_SMALL_PAGE, mp_max(pool->pages.granule, 1));
}

/* The newest pool. The rest follow by `older`. */
struct mp_pool *mp_pools(void);

/* The pool of the current context, or NULL. Its `any` stays the same while that context lives. */
struct mp_pool *mp_current_pool(void);

/* The pool's context, or NULL. If that has died, this returns what the pool held. */
struct mp_context *mp_pool_living_context(struct mp_pool *pool);

/*
 * Begins a call in the pool of the stream's context, which is made if need be, or in a given pool.
 * A default stream is then of that pool's context. A failure needs no mp_call_end.
 */
CUresult mp_call_begin(struct mp_call *call, CUstream stream);
CUresult mp_call_begin_in(struct mp_call *call, CUstream stream, struct mp_pool *pool);

/* Records the lane's fence if it is due, and ends the call. */
void mp_call_end(struct mp_call *call);

/* The sizes of the live blocks. */
uint64_t mp_pool_live_bytes(struct mp_pool *pool);

/* Retires the lanes that have nothing live and that nothing waits for. */
void mp_pool_sweep(struct mp_pool *pool);

#endif
