/* Times one allocator on one benchmark. */
#ifndef MILLPOND_BENCH_MEASURE_H
#define MILLPOND_BENCH_MEASURE_H

#include <stdbool.h>

#include "allocators/allocator.h"
#include "workload.h"

enum {
    MOST_THREADS = 8,
    MOST_REPEATS = 99,
    FAILURE_CAPACITY = 256
};

struct worker;

struct benchmark {
    const char *name;
    const struct workload *workload;
    struct tally (*run)(struct worker *worker, uint64_t duration);
};

struct schedule {
    unsigned repeats;
    /* The length of one repeat. The warm-up takes twice as long. */
    unsigned milliseconds;
};

/* Times are in nanoseconds for one step in one thread, and are medians over the repeats. */
struct measurement {
    /* False if it was not tried, or failed. */
    bool valid;
    /* The whole step, the launch included. */
    double step_time;
    /* The free and the allocation alone; or of a tail, the 99.9th percentile of one call. */
    double call_time;
    /* The slowest repeat's call time over the fastest one's. */
    double spread;
    /* Of all threads and repeats. */
    uint64_t steps;
    /* Read on either side of the repeats, if the allocator has them. */
    struct allocator_counters before;
    struct allocator_counters after;
    char failure[FAILURE_CAPACITY];
};

/* Opens the allocator, warms it up, times it and leaves it empty. */
struct measurement measure(const struct allocator *allocator, const struct benchmark *benchmark,
                           struct schedule schedule);

#endif
