/* How far a pool can grow: what the limit allows, and what the device has been found to allow. */
#ifndef MILLPOND_POOL_ROOM_H
#define MILLPOND_POOL_ROOM_H

#include "pool/pool.h"

/* What one request has learnt about the device. */
struct mp_room {
    struct mp_pool *pool;
    uint64_t device_bytes;
};

static inline struct mp_room mp_room_unknown(struct mp_pool *pool)
{
    return (struct mp_room){pool, UINT64_MAX};
}

/* A multiple of the pool's smallest page. */
uint64_t mp_room_bytes(const struct mp_room *room);

/* Asks the driver what is free. */
void mp_room_measure(struct mp_room *room);

void mp_room_note_growth(struct mp_room *room, uint64_t bytes);

/* The driver, or another context under the same limit, has denied us `bytes`. */
void mp_room_note_refusal(struct mp_room *room, uint64_t bytes);

#endif
