/*
 * Everything that covers a whole context or makes the host wait. No context-wide call is made
 * during a capture that we can see. Each function may let go of the pool's lock for a while.
 */
#ifndef MILLPOND_POOL_WAIT_H
#define MILLPOND_POOL_WAIT_H

#include "pool/pool.h"

/*
 * Drains every lane, waits until all that can pass has passed, and settles it. The pool's context
 * must be current. During a capture that leaves out what quiet streams have not fenced.
 */
CUresult mp_pool_wait(struct mp_pool *pool);

/* The pending bytes that waiting could release: all but those of graphs. */
uint64_t mp_pool_awaitable_bytes(struct mp_pool *pool);

/*
 * An event costs more than a free, so blocks that leave their lane share one. A batch grows with
 * the lane's tolerance, so that threads which queue for the pool's lock need it less.
 */
#define MP_LEAST_BATCH_FREES 32U

static inline bool mp_batch_is_full(const struct mp_lane *lane, uint64_t frees, uint64_t bytes)
{
    uint64_t tolerance = atomic_load_explicit(&lane->tolerance, memory_order_relaxed);
    return frees >= MP_LEAST_BATCH_FREES / MP_LEAST_TOLERANCE * tolerance ||
           bytes >= MP_LEAST_ALLOWANCE / MP_LEAST_TOLERANCE * tolerance;
}

/* Records the batch of any-stream frees, if there is one and that is possible. */
void mp_call_fence_batch(struct mp_call *call);

/* After an any-stream free of `size`: records a full batch, and keeps the pending bytes bounded. */
void mp_call_pace_batches(struct mp_call *call, uint64_t size);

#endif
