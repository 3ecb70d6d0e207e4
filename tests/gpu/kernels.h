/*
 * Kernels that write and read every word of a block. The emulator runs none, so there a fill and a
 * copy stand in for them, and its race detector for the count of wrong bytes.
 */
#ifndef MILLPOND_TESTS_KERNELS_H
#define MILLPOND_TESTS_KERNELS_H

#include "support/driver.h"

/* One owner's claim. */
struct holding {
    void *ptr;
    uint32_t words;
    uint32_t key;
    CUstream stream;
};

void kernels_load(void);
void holding_fill(struct holding *holding);
void holding_check(struct holding *holding);

/* Waits for the context, and returns what the checks have found since the last call. */
uint64_t take_wrong_bytes(void);

#endif
