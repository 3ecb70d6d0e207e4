/* Whole allocations, each with a backing of its own: plain, stream-ordered, pinned, managed. */
#ifndef MILLPOND_EMULATOR_ALLOCATION_H
#define MILLPOND_EMULATOR_ALLOCATION_H

#include "context.h"
#include "space.h"

struct allocation {
    struct region region;
    struct backing backing;
    /* The granule that it shares with other small allocations, or NULL. */
    struct granule *granule;
    /* The sum that counts the device memory behind it, or NULL. */
    uint64_t *pool_bytes;
};

/* The current context, for a call that a capture may forbid. */
CUresult begin_unsafe_call(struct context **context);

/* Enters memory that the caller has obtained into the address space. */
struct allocation *allocation_insert(enum region_kind kind, CUdevice device, uint64_t start,
                                     uint64_t bytes);

/* Device memory, rounded as the driver rounds it. The caller says which context it dies with. */
CUresult allocation_create(CUdevice device, uint64_t bytes, struct allocation **allocation);

/* Finds the allocation that starts at `address`. */
CUresult allocation_find(uint64_t address, enum region_kind kind, struct allocation **allocation);

/* Has the type of a host function, so that a stream can run it. */
void allocation_destroy(void *allocation);

/* Waits for every stream of the allocation's own context, but not for its peers. */
CUresult allocation_wait_and_free(uint64_t address, enum region_kind kind);

void allocations_end_context(const struct context *context);

#endif
