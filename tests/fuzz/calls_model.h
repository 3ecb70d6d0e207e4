/* What a program holds, and what the library's accounts must therefore show. */
#ifndef MILLPOND_TESTS_CALLS_MODEL_H
#define MILLPOND_TESTS_CALLS_MODEL_H

#include "support/suite.h"

#define HOLDINGS 16

/* One owner's claim on a block, whose next use must be on `stream`. All zero is none. */
struct holding {
    struct block block;
    CUstream stream;
};

/* The device's blocks or the host's. Each owner of a retained block has a holding. */
struct side {
    /* 0 or MILLPOND_HOST. */
    int device;
    struct holding holdings[HOLDINGS];
    /* 0 for none. */
    size_t limit_bytes;
    /* At the last comparison. */
    uint64_t held_bytes;
    void *last_freed;
};

bool side_owns(const struct side *side, const void *ptr);

/* Expects blocks that are aligned and apart, exact accounts, and no growth past the limit. */
void side_compare(struct side *side);

#endif
