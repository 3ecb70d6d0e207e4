/* The ways of running in which each thread replaces its own blocks. */
#include "trial.h"

#include <string.h>

#include "os/os.h"

enum {
    /* A call is counted under its nanoseconds, and one that takes longer under the last. */
    LONGEST_CALL = 1 << 20,
    CALLS_PER_SLOW_ONE = 1000
};

static inline const char *replace(const struct allocator *allocator, struct block *block,
                                  size_t bytes, CUstream stream)
{
    const char *cause = allocator->release(block->address, block->bytes, stream);
    *block = (struct block){NULL, bytes};
    return cause ? cause : allocator->allocate(&block->address, bytes, stream);
}

static const char *run_idle_batch(struct worker *worker, void *unused)
{
    (void)unused;
    const struct allocator *allocator = worker->trial->allocator;
    for (int i = 0; i < BATCH_STEPS; i++) {
        const struct step *step = take_step(worker);
        const char *cause =
            replace(allocator, &worker->blocks[step->slot], step->bytes, worker->stream);
        if (cause)
            return cause;
    }
    return NULL;
}

/* A launch costs many times what a fast allocator does, so the calls are also timed alone. */
static const char *run_kernel_batch(struct worker *worker, void *total)
{
    uint64_t *call_time = total;
    const struct allocator *allocator = worker->trial->allocator;
    for (int i = 0; i < BATCH_STEPS; i++) {
        const struct step *step = take_step(worker);
        struct block *block = &worker->blocks[step->slot];
        uint64_t start = mp_os_nanoseconds();
        const char *cause = replace(allocator, block, step->bytes, worker->stream);
        *call_time += mp_os_nanoseconds() - start;
        if (!cause)
            cause = device_launch_kernel(block->address, worker->stream);
        if (cause)
            return cause;
    }
    return NULL;
}

static void count_call(uint32_t *calls, uint64_t nanoseconds)
{
    calls[nanoseconds < LONGEST_CALL ? nanoseconds : LONGEST_CALL]++;
}

static const char *run_timed_batch(struct worker *worker, void *calls)
{
    const struct allocator *allocator = worker->trial->allocator;
    for (int i = 0; i < BATCH_STEPS; i++) {
        const struct step *step = take_step(worker);
        struct block *block = &worker->blocks[step->slot];
        uint64_t start = mp_os_nanoseconds();
        const char *cause = allocator->release(block->address, block->bytes, worker->stream);
        uint64_t middle = mp_os_nanoseconds();
        *block = (struct block){NULL, step->bytes};
        if (!cause)
            cause = allocator->allocate(&block->address, step->bytes, worker->stream);
        uint64_t end = mp_os_nanoseconds();
        if (cause)
            return cause;
        count_call(calls, middle - start);
        count_call(calls, end - middle);
    }
    return NULL;
}

static struct tally repeat(struct worker *worker, uint64_t duration,
                           const char *(*run_batch)(struct worker *, void *), void *findings)
{
    struct tally tally = {0};
    uint64_t start = mp_os_nanoseconds();
    while (!worker->failure[0] && tally.step_time < duration) {
        note(worker->failure, run_batch(worker, findings));
        tally.steps += BATCH_STEPS;
        tally.step_time = mp_os_nanoseconds() - start;
    }
    return tally;
}

struct tally run_idle(struct worker *worker, uint64_t duration)
{
    struct tally tally = repeat(worker, duration, run_idle_batch, NULL);
    tally.call_time = tally.step_time;
    return tally;
}

struct tally run_with_kernel(struct worker *worker, uint64_t duration)
{
    uint64_t call_time = 0;
    struct tally tally = repeat(worker, duration, run_kernel_batch, &call_time);
    tally.call_time = call_time;
    return tally;
}

/* There is one such worker. */
struct tally run_for_tail(struct worker *worker, uint64_t duration)
{
    static uint32_t calls[LONGEST_CALL + 1];
    memset(calls, 0, sizeof calls);
    struct tally tally = repeat(worker, duration, run_timed_batch, calls);
    uint64_t percentile = LONGEST_CALL;
    for (uint64_t slower = calls[percentile];
         percentile > 0 && slower <= 2 * tally.steps / CALLS_PER_SLOW_ONE;)
        slower += calls[--percentile];
    tally.call_time = percentile * tally.steps;
    return tally;
}
