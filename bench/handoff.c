/*
 * One thread allocates, and another frees on a stream of its own. They work side by side on
 * batches, and one event orders the second stream after each. Only what the allocator needs is
 * timed.
 */
#include "trial.h"

#include "os/os.h"

static void await(const _Atomic uint64_t *counter, uint64_t least)
{
    while (atomic_load(counter) < least)
        mp_os_yield();
}

static uint64_t allocate_batch(struct worker *worker, struct batch *batch)
{
    const struct allocator *allocator = worker->trial->allocator;
    uint64_t start = mp_os_nanoseconds();
    for (struct block *block = batch->blocks; block < batch->blocks + BATCH_STEPS; block++) {
        *block = (struct block){NULL, take_step(worker)->bytes};
        note(worker->failure, allocator->allocate(&block->address, block->bytes, worker->stream));
    }
    return mp_os_nanoseconds() - start;
}

typedef void (*batch_freer)(struct worker *worker, const struct batch *batch);

static void free_away(struct worker *worker, const struct batch *batch)
{
    const struct allocator *allocator = worker->trial->allocator;
    CUstream home = worker->trial->workers[0].stream;
    for (const struct block *block = batch->blocks; block < batch->blocks + BATCH_STEPS; block++) {
        if (!block->address)
            continue;
        note(worker->failure,
             allocator->release_away
                 ? allocator->release_away(block->address, home, worker->stream)
                 : allocator->release(block->address, block->bytes, worker->stream));
    }
}

/* The program orders the first stream after the second, and so may free on the first. */
static void free_at_home(struct worker *worker, const struct batch *batch)
{
    const struct allocator *allocator = worker->trial->allocator;
    CUstream home = worker->trial->workers[0].stream;
    note(worker->failure, device_cause(mp_cuda.event_record(batch->ready, worker->stream)));
    note(worker->failure, device_cause(mp_cuda.stream_wait_event(home, batch->ready, 0)));
    for (const struct block *block = batch->blocks; block < batch->blocks + BATCH_STEPS; block++) {
        if (block->address)
            note(worker->failure, allocator->release(block->address, block->bytes, home));
    }
}

static struct tally produce(struct worker *worker, struct conveyor *conveyor, uint64_t duration)
{
    struct tally tally = {0};
    uint64_t start = mp_os_nanoseconds();
    for (bool is_last = false; !is_last; conveyor->sent++) {
        uint64_t number = conveyor->sent;
        struct batch *batch = &conveyor->batches[number % BATCHES_IN_FLIGHT];
        if (number >= BATCHES_IN_FLIGHT)
            await(&conveyor->freed, number - BATCHES_IN_FLIGHT + 1);
        tally.call_time += allocate_batch(worker, batch);
        if (!batch->ready)
            note(worker->failure,
                 device_cause(mp_cuda.event_create(&batch->ready, CU_EVENT_DISABLE_TIMING)));
        note(worker->failure, device_cause(mp_cuda.event_record(batch->ready, worker->stream)));
        tally.steps += BATCH_STEPS;
        tally.step_time = mp_os_nanoseconds() - start;
        is_last = worker->failure[0] || tally.step_time >= duration;
        batch->is_last = is_last;
    }
    return tally;
}

static struct tally consume(struct worker *worker, struct conveyor *conveyor,
                            batch_freer free_batch)
{
    struct tally tally = {0};
    for (bool is_last = false; !is_last; conveyor->freed++) {
        uint64_t number = conveyor->freed;
        const struct batch *batch = &conveyor->batches[number % BATCHES_IN_FLIGHT];
        await(&conveyor->sent, number + 1);
        note(worker->failure,
             device_cause(mp_cuda.stream_wait_event(worker->stream, batch->ready, 0)));
        uint64_t start = mp_os_nanoseconds();
        free_batch(worker, batch);
        tally.call_time += mp_os_nanoseconds() - start;
        is_last = batch->is_last;
    }
    return tally;
}

static struct tally run_end(struct worker *worker, uint64_t duration, batch_freer free_batch)
{
    struct trial *trial = worker->trial;
    return worker == &trial->workers[0] ? produce(worker, &trial->conveyor, duration)
                                        : consume(worker, &trial->conveyor, free_batch);
}

struct tally run_handoff(struct worker *worker, uint64_t duration)
{
    return run_end(worker, duration, free_away);
}

struct tally run_handback(struct worker *worker, uint64_t duration)
{
    return run_end(worker, duration, free_at_home);
}
