/* Returns idle memory to the driver. */
#ifndef MILLPOND_POOL_TRIM_H
#define MILLPOND_POOL_TRIM_H

#include "pool/pool.h"

/*
 * Returns ready pages and slabs until the device holds `keep_bytes`. The pool is locked and its
 * context current. It lets go of the lock to free a slab, since that waits for the GPU.
 */
CUresult mp_pool_release(struct mp_pool *pool, uint64_t keep_bytes);

/* After a failure, returns the pages that were taken in vain, on the same terms. */
void mp_pool_undo_growth(struct mp_pool *pool, uint64_t held_before);

/* Two ways to shrink a pool, on the same terms: by what needs no wait, and by all that can go. */
typedef CUresult (*mp_shrink)(struct mp_pool *pool, uint64_t keep_bytes);
CUresult mp_pool_shed(struct mp_pool *pool, uint64_t keep_bytes);
CUresult mp_pool_trim(struct mp_pool *pool, uint64_t keep_bytes);

/* Shrinks the pools on a device, but for `spared`, until it holds `keep_bytes`. None is locked. */
CUresult mp_device_shrink(struct mp_device *device, mp_shrink shrink, uint64_t keep_bytes,
                          const struct mp_pool *spared);

#endif
