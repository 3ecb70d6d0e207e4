/*
 * How cudaMalloc packs. A request under 2 MiB goes at the end of what is used in the block with the
 * least room that will do; of equal blocks, the one used longest ago. Any other request takes whole
 * blocks, whose rest is never shared. That gave the block and the fall in free memory of each of
 * 9,800 allocations on an H200 with driver 580.
 */
#include "pool/cost.h"

#include "heap/bins.h"

#include <stdlib.h>

#define UNITS (MP_DRIVER_BLOCK / MP_ALIGNMENT)

/*
 * The blocks that have the same room. Each is 1 more than the index of the request that opened it.
 */
struct queue {
    size_t first;
    size_t last;
};

struct packing {
    /* By room, in units of the alignment. */
    struct queue queues[UNITS];
    /* The block after each one in its queue, or 0. */
    size_t next[];
};

static void enqueue(struct packing *packing, size_t room, size_t block)
{
    struct queue *queue = &packing->queues[room];
    packing->next[block] = 0;
    *(queue->first ? &packing->next[queue->last] : &queue->first) = block;
    queue->last = block;
}

static void pack(struct packing *packing, size_t index, millpond_cost *cost)
{
    size_t units = cost->padded_bytes / MP_ALIGNMENT;
    size_t room = units;
    while (room < UNITS && !packing->queues[room].first)
        room++;
    size_t block = index + 1;
    if (room < UNITS) {
        block = packing->queues[room].first;
        packing->queues[room].first = packing->next[block];
    } else {
        cost->driver_bytes = MP_DRIVER_BLOCK;
    }
    enqueue(packing, room - units, block);
    cost->driver_block = block - 1;
    cost->driver_room_bytes = (room - units) * MP_ALIGNMENT;
}

bool mp_predict_driver(millpond_cost *costs, size_t count)
{
    struct packing *packing = calloc(1, sizeof *packing + (count + 1) * sizeof *packing->next);
    if (!packing)
        return false;
    for (size_t i = 0; i < count; i++) {
        costs[i].driver_block = i;
        if (costs[i].padded_bytes > 0 && costs[i].padded_bytes < MP_DRIVER_BLOCK)
            pack(packing, i, &costs[i]);
        else
            costs[i].driver_bytes = mp_round_up(costs[i].padded_bytes, MP_DRIVER_BLOCK);
    }
    free(packing);
    return true;
}
