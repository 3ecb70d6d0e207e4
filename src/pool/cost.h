/* Predicts what allocations take from a device, with no driver call. */
#ifndef MILLPOND_POOL_COST_H
#define MILLPOND_POOL_COST_H

#include "millpond.h"
#include "os/size.h"

/* The driver takes memory in multiples of this, and packs smaller requests into such blocks. */
#define MP_DRIVER_BLOCK (2 * MP_MIB)

/* The most that the requests of one prediction may add up to. */
#define MP_MOST_PREDICTED (4096 * MP_GIB)

/* What the pool's policy knows of a device. */
struct mp_cost_device {
    uint64_t total_bytes;
    bool has_virtual_memory;
};

#define MP_USUAL_DEVICE ((struct mp_cost_device){MP_MOST_PREDICTED, true})

/* As millpond_predict_costs, for any device. It fills whole structs, and reads nothing in them. */
millpond_status mp_predict_costs(struct mp_cost_device device, const size_t *bytes, size_t count,
                                 millpond_cost *costs);

/* Each fills its own fields from `padded_bytes`. False if host memory has run out. */
bool mp_predict_driver(millpond_cost *costs, size_t count);
bool mp_predict_pool(struct mp_cost_device device, millpond_cost *costs, size_t count);

#endif
