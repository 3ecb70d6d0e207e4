/* The allocators and the benchmarks, in the order of the tables. */
#ifndef MILLPOND_BENCH_ROSTER_H
#define MILLPOND_BENCH_ROSTER_H

#include "measure.h"

enum entrant_id {
    /* Hands out one block again and again: the cost of the harness, and of the launch alone. */
    ENTRANT_NONE,
    ENTRANT_CUDA_MALLOC,
    ENTRANT_CUDA_ASYNC,
    ENTRANT_CUB,
    ENTRANT_RMM_POOL,
    ENTRANT_RMM_ARENA,
    ENTRANT_PYTORCH,
    ENTRANT_MILLPOND,
    ENTRANT_COUNT
};

enum {
    /* First come those on idle streams, then those with a kernel. */
    IDLE_BENCHMARKS = 6,
    KERNEL_BENCHMARKS = 3,
    BENCHMARK_COUNT = IDLE_BENCHMARKS + KERNEL_BENCHMARKS
};

struct entrant {
    /* On the command line, and of the module's file. */
    const char *name;
    const char *title;
};

extern const struct entrant entrants[ENTRANT_COUNT];
extern const struct benchmark benchmarks[BENCHMARK_COUNT];

/*
 * Loads an entrant's module from the program's folder. Returns NULL if it was not built, and
 * NULL with *cause set if it was but does not load.
 */
const struct allocator *roster_load(enum entrant_id id, const char **cause);

#endif
