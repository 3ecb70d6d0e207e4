/* Makes a span where the shared heap has none large enough, by growing or by moving idle pages. */
#ifndef MILLPOND_POOL_SUPPLY_H
#define MILLPOND_POOL_SUPPLY_H

#include "pool/pool.h"

/* What one request has learnt about the device. It starts as MP_ROOM_UNKNOWN. */
#define MP_ROOM_UNKNOWN UINT64_MAX

/*
 * Makes a span of at least `size` that is safe for the call's lane. It fails with
 * CUDA_ERROR_OUT_OF_MEMORY if it cannot, and any failure leaves the pool as it was. It grows by at
 * most *device_room, which it lowers when the driver refuses.
 */
CUresult mp_supply(struct mp_call *call, uint64_t size, uint64_t *device_room,
                   struct mp_span **span);

/* Grows by at least `size`, in one span. */
CUresult mp_grow(struct mp_call *call, uint64_t size);

/* Enters a placed slab, which is counted as held by its device, in the shared heap. */
struct mp_span *mp_supply_enter_slab(struct mp_pool *pool, const struct mp_page *slab);

#endif
