/*
 * A piece of host memory from the system or the driver. These calls are slow and take no lock, and
 * the slab's context is current.
 */
#ifndef MILLPOND_HOST_SLAB_H
#define MILLPOND_HOST_SLAB_H

#include "heap/heap.h"
#include "heap/tree.h"
#include "host/kind.h"

enum mp_slab_origin {
    MP_SLAB_PAGES,
    MP_SLAB_REGISTERED_PAGES,
    MP_SLAB_DRIVER
};

struct mp_slab_recipe {
    struct mp_traits traits;
    millpond_host_kind kind;
    /* The most that may clear its pages. */
    unsigned threads;
};

struct mp_host_slab {
    struct mp_node node;
    uint64_t size;
    enum mp_slab_origin origin;
    /* For the pool: the heap in which the slab is one run, and that run's edge. */
    struct mp_heap *heap;
    struct mp_range *edge;
};

/* `size` is a multiple of MP_HOST_PAGE. It does not wait for the GPU. */
CUresult mp_host_slab_create(const struct mp_slab_recipe *recipe, uint64_t size,
                             struct mp_host_slab **slab);

/* A context-wide call, unless the slab is pageable. After a failure the slab is still usable. */
CUresult mp_host_slab_release(struct mp_host_slab *slab);

/* Returns what is left of a slab whose context has ended. */
void mp_host_slab_forget(struct mp_host_slab *slab);

#endif
