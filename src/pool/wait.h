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

/* Records the batch of any-stream frees, if there is one and that is possible. */
void mp_call_fence_batch(struct mp_call *call);

/* After an any-stream free of `size`: records a full batch, and keeps the pending bytes bounded. */
void mp_call_pace_batches(struct mp_call *call, uint64_t size);

#endif
