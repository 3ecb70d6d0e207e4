/*
 * How freed memory becomes safe for other streams: it is drained from its lane into the shared
 * heap, pending on a fence; the fence is recorded; and later it is seen to have passed.
 *
 * The pool is locked. The mp_call_* functions may let go of that lock for a while.
 */
#ifndef MILLPOND_POOL_FENCE_H
#define MILLPOND_POOL_FENCE_H

#include "pool/pool.h"

/* Settles the spans whose fence on this lane has passed. Returns whether there were any. */
bool mp_lane_poll(struct mp_pool *pool, struct mp_lane *lane);

/* Polls every lane. */
void mp_pool_poll(struct mp_pool *pool);

/*
 * Closes the lane's open fence and records it on the stream, or for the any-stream lane on the
 * context. If the driver refuses, the memory stays pending until a later fence covers it.
 */
void mp_call_fence(struct mp_call *call);

/* Where a handle may have changed streams, orders the stream after the lane's earlier frees. */
CUresult mp_call_catch_up(struct mp_call *call);

/* Merges the lane's newest pending spans with every neighbour that is safe for it too. */
void mp_lane_gather(struct mp_pool *pool, struct mp_lane *lane, size_t most);

/*
 * Makes the stream wait, on the device, for a fence of another lane, and takes over the spans
 * pending on that. Returns false if there is no such fence.
 */
bool mp_call_follow(struct mp_call *call);

#endif
