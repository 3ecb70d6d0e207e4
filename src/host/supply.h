/* Getting a block from a locked pool without waiting for the GPU. Its context is current. */
#ifndef MILLPOND_HOST_SUPPLY_H
#define MILLPOND_HOST_SUPPLY_H

#include "host/books.h"

struct mp_host_request {
    struct mp_host_pool *pool;
    enum mp_host_shelf shelf;
    uint64_t bytes;
    /* The result. */
    struct mp_host_block block;
    bool lacks_bookkeeping;
};

/* Each fails with CUDA_ERROR_OUT_OF_MEMORY if the next might still serve. */

/* From idle memory, or from memory whose fences turn out to have passed. */
CUresult mp_host_take_idle(struct mp_host_request *request);

/*
 * From a new slab of `slab_bytes`, or less if that is all there is room for. It drops the lock
 * meanwhile.
 */
CUresult mp_host_take_new(struct mp_host_request *request, uint64_t slab_bytes);

#endif
