/* Lends spans of the shared heap to a lane. The pool is locked. */
#ifndef MILLPOND_POOL_LOAN_H
#define MILLPOND_POOL_LOAN_H

#include "pool/pool.h"

/*
 * Finds the tightest series of neighbouring spans that are safe for the lane and hold `size`, and
 * returns the first, or NULL. It does not find a series whose every span is too small.
 */
struct mp_span *mp_lane_best_loan(struct mp_pool *pool, const struct mp_lane *lane, uint64_t size);

/*
 * Lends a locked lane the start of such a series. Returns an idle range of at least `size` in a
 * prepared heap, or NULL if host memory has run out.
 */
struct mp_range *mp_lane_borrow(struct mp_pool *pool, struct mp_lane *lane, struct mp_span *span,
                                uint64_t size);

/*
 * After a loan, lends the lane the smaller spans around its own, or all that are in use
 * if that harms nobody. It looks in its own heap first, so it fills only the holes it has.
 */
void mp_lane_refill(struct mp_pool *pool, struct mp_lane *lane);

#endif
