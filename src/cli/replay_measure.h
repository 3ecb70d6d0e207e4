/* The figures of a replay. Memory and time come from separate passes, since sampling is slow. */
#ifndef MILLPOND_CLI_REPLAY_MEASURE_H
#define MILLPOND_CLI_REPLAY_MEASURE_H

#include "cli/replay_pass.h"

#define MP_MAX_REPEATS 1000

/* What one pass cost. */
struct mp_pass_cost {
    uint64_t nanoseconds;
    uint64_t driver_calls;
    uint64_t fences;
    uint64_t page_moves;
};

/* The figures mean something only if the outcome is MP_FINISHED. */
struct mp_result {
    const struct mp_allocator *allocator;
    struct mp_outcome outcome;
    /* As the driver tells it. */
    uint64_t peak_held_bytes;
    /* As the allocator tells it: the most in any pass, timed ones too. */
    uint64_t accounted_peak_bytes;
    /* Of the median timed pass or, before there is one, of the memory pass without its time. */
    struct mp_pass_cost cost;
};

/* Starts *result. */
void mp_measure_memory(const struct mp_trace *trace, const struct mp_allocator *allocator,
                       struct mp_result *result);

/* Times the allocators of those results that have not failed, `repeats` times each, in turns. */
void mp_measure_times(const struct mp_trace *trace, struct mp_result *results, size_t count,
                      unsigned repeats);

#endif
