/*
 * The allocators that a replay compares, behind one interface. They work in the current context,
 * and leave the cause of a failure in millpond_last_error().
 */
#ifndef MILLPOND_CLI_REPLAY_ALLOCATORS_H
#define MILLPOND_CLI_REPLAY_ALLOCATORS_H

#include "cli/device.h"

struct mp_allocator {
    const char *name;
    millpond_status (*allocate)(void **block, size_t bytes, CUstream stream);
    millpond_status (*free)(void *block, CUstream stream);
    /* Returns all it holds to the driver. No block is live and no work is queued. */
    millpond_status (*empty)(void);
    /* Reads counts that only grow: driver calls, fences, page moves. And its own peak, if any. */
    millpond_status (*get_stats)(millpond_stats *stats);
    /* NULL, or a first call that fails with MILLPOND_ERROR_UNSUPPORTED if it cannot run here. */
    millpond_status (*prepare)(void);
};

enum {
    MP_MILLPOND,
    MP_CUDA_MALLOC,
    MP_CUDA_MALLOC_ASYNC,
    MP_ALLOCATOR_COUNT
};

extern const struct mp_allocator mp_allocators[MP_ALLOCATOR_COUNT];

#endif
