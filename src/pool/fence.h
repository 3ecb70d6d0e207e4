/*
 * How freed memory becomes safe for other streams: it is drained from its lane into the shared
 * heap, pending on a fence; the fence is recorded; and later it is seen to have passed.
 *
 * The pool is locked. The mp_call_* functions may let go of that lock for a while.
 */
#ifndef MILLPOND_POOL_FENCE_H
#define MILLPOND_POOL_FENCE_H

#include "pool/pool.h"

/*
 * Moves idle ranges to the shared heap, largest first, until the lane has `keep_bytes` idle.
 * Small ones between live blocks stay, so the cost does not grow with the number of blocks.
 */
void mp_lane_drain(struct mp_pool *pool, struct mp_lane *lane, uint64_t keep_bytes);

/* Drains an overfull lane, with enough to spare that it will not soon be overfull again. */
void mp_lane_relieve(struct mp_pool *pool, struct mp_lane *lane);

/* Drains every idle range, however small. */
void mp_lane_drain_all(struct mp_pool *pool, struct mp_lane *lane);

/* Settles the spans whose fence on this lane has passed. Returns whether there were any. */
bool mp_lane_poll(struct mp_pool *pool, struct mp_lane *lane);

/* Polls every lane, until the spans with several fences have gone as far as they can. */
void mp_pool_poll(struct mp_pool *pool);

/*
 * Closes the lane's open fence and records it on the stream, or for the any-stream lane on the
 * context. If the driver refuses, the memory stays pending until a later fence covers it.
 */
void mp_call_fence(struct mp_call *call);

/* Where a handle may have changed streams, orders the stream after the lane's earlier frees. */
CUresult mp_call_catch_up(struct mp_call *call);

/* Merges the lane's pending spans with every neighbour that is safe for it too. */
void mp_lane_gather(struct mp_pool *pool, struct mp_lane *lane);

/*
 * Makes the stream wait, on the device, for a fence of another lane, and takes over the spans
 * pending on that. Returns false if there is no such fence.
 */
bool mp_call_follow(struct mp_call *call);

#endif
