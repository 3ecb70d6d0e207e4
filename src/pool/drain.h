/* Moves idle memory from a lane's heap to the shared heap. The pool is locked. */
#ifndef MILLPOND_POOL_DRAIN_H
#define MILLPOND_POOL_DRAIN_H

#include "pool/pool.h"

/* A drain stops after this many ranges, so that its cost does not grow with the heap. */
#define MP_RANGES_DRAINED 1024

/*
 * Moves the lane's idle ranges to the shared heap, largest first, where they are pending on their
 * fences. Small ones between live blocks stay.
 */
void mp_lane_drain(struct mp_pool *pool, struct mp_lane *lane);

/* The same for only what a closed fence covers, which other streams can soon use. */
void mp_lane_drain_fenced(struct mp_pool *pool, struct mp_lane *lane);

/* The same if the lane has more idle than its allowance, down to half of that. */
void mp_lane_relieve(struct mp_pool *pool, struct mp_lane *lane);

/* The same for every idle range, however small, of one lane or of all. */
void mp_lane_drain_all(struct mp_pool *pool, struct mp_lane *lane);
void mp_pool_drain_all(struct mp_pool *pool);

/* Makes the blocks that the quick path has parked pending on the any-stream lane's open fence. */
void mp_pool_drain_parked(struct mp_pool *pool);

#endif
