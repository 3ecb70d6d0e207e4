/* Makes a span where the shared heap has none large enough, of pages or else as a slab. */
#ifndef MILLPOND_POOL_SUPPLY_H
#define MILLPOND_POOL_SUPPLY_H

#include "pool/room.h"

/*
 * Makes a span of at least `size` that is safe for the lane, or fails with
 * CUDA_ERROR_OUT_OF_MEMORY if it cannot. The pool is locked and its context current. A failure
 * may leave new pages idle in the pool.
 */
CUresult mp_supply(struct mp_room *room, struct mp_lane *lane, uint64_t size,
                   struct mp_span **span);

/* Grows by at least `size`, on the same terms. */
CUresult mp_grow(struct mp_room *room, uint64_t size);

/* Enters a placed slab, which its device counts as held, in the shared heap. Needs one span. */
struct mp_span *mp_supply_enter_slab(struct mp_pool *pool, const struct mp_page *slab);

#endif
