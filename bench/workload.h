/*
 * What a benchmark asks of an allocator. Each thread keeps a fixed number of blocks live on a
 * stream of its own, and at every step frees one and allocates another in its place.
 */
#ifndef MILLPOND_BENCH_WORKLOAD_H
#define MILLPOND_BENCH_WORKLOAD_H

#include <stddef.h>
#include <stdint.h>

struct workload {
    unsigned threads;
    /* In each thread. */
    uint32_t live_blocks;
    /* Sizes are log-uniform between these. */
    uint32_t smallest_bytes;
    uint32_t largest_bytes;
};

struct step {
    /* Which live block to replace. */
    uint32_t slot;
    uint32_t bytes;
};

/* Draws `count` steps, which depend on the arguments alone. The caller frees them. May be NULL. */
struct step *workload_draw(const struct workload *workload, uint64_t seed, size_t count);

#endif
