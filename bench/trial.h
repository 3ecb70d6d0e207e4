/* One allocator on one benchmark, while it runs. */
#ifndef MILLPOND_BENCH_TRIAL_H
#define MILLPOND_BENCH_TRIAL_H

#include <pthread.h>
#include <stdatomic.h>

#include "device.h"
#include "measure.h"

enum {
    /* Drawn before the clock starts, and cycled. Far more than a branch predictor can learn. */
    STEP_COUNT = 1 << 18,
    /* A reading of the clock costs about 30 ns, so this many steps share one. */
    BATCH_STEPS = 64,
    /* How many batches may be on their way from one thread to the other. */
    BATCHES_IN_FLIGHT = 4,
    /* Neighbouring cache lines are fetched in pairs. */
    WORKER_ALIGNMENT = 128
};

struct block {
    void *address;
    size_t bytes;
};

struct tally {
    uint64_t steps;
    uint64_t step_time;
    /* In the allocator's calls. Of a tail, the percentile times the steps. */
    uint64_t call_time;
};

struct trial;

/* Its thread owns a worker from its start until it is joined. */
struct worker {
    _Alignas(WORKER_ALIGNMENT) struct trial *trial;
    pthread_t thread;
    CUstream stream;
    struct step *steps;
    size_t next_step;
    struct block *blocks;
    struct tally tallies[MOST_REPEATS];
    char failure[FAILURE_CAPACITY];
};

/* `ready` is recorded behind the allocations, and in a handback again before the frees. */
struct batch {
    _Alignas(WORKER_ALIGNMENT) struct block blocks[BATCH_STEPS];
    CUevent ready;
    bool is_last;
};

struct conveyor {
    struct batch batches[BATCHES_IN_FLIGHT];
    _Alignas(WORKER_ALIGNMENT) _Atomic uint64_t sent;
    _Alignas(WORKER_ALIGNMENT) _Atomic uint64_t freed;
};

struct trial {
    const struct allocator *allocator;
    const struct benchmark *benchmark;
    struct schedule schedule;
    /* For the workers and the thread that started them. */
    pthread_barrier_t barrier;
    struct worker workers[MOST_THREADS];
    struct conveyor conveyor;
};

/* Keeps the first line of the first cause, since later ones follow from it. */
void note(char failure[FAILURE_CAPACITY], const char *cause);

static inline const struct step *take_step(struct worker *worker)
{
    return &worker->steps[worker->next_step++ % STEP_COUNT];
}

/* The ways of running one repeat, which lasts until `duration` nanoseconds are over. */
struct tally run_idle(struct worker *worker, uint64_t duration);
struct tally run_with_kernel(struct worker *worker, uint64_t duration);
struct tally run_for_tail(struct worker *worker, uint64_t duration);
struct tally run_handoff(struct worker *worker, uint64_t duration);
struct tally run_handback(struct worker *worker, uint64_t duration);

#endif
