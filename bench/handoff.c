/*
 * One thread allocates, and another frees on a stream of its own. They work side by side on
 * batches, and one event orders the second stream after each. Only the allocator's calls are timed.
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

static uint64_t free_batch(struct worker *worker, const struct batch *batch)
{
    const struct allocator *allocator = worker->trial->allocator;
    CUstream home = worker->trial->workers[0].stream;
    uint64_t start = mp_os_nanoseconds();
    for (const struct block *block = batch->blocks; block < batch->blocks + BATCH_STEPS; block++) {
        if (!block->address)
            continue;
        note(worker->failure,
             allocator->release_away
                 ? allocator->release_away(block->address, home, worker->stream)
                 : allocator->release(block->address, block->bytes, worker->stream));
    }
    return mp_os_nanoseconds() - start;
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

static struct tally consume(struct worker *worker, struct conveyor *conveyor)
{
    struct tally tally = {0};
    for (bool is_last = false; !is_last; conveyor->freed++) {
        uint64_t number = conveyor->freed;
        const struct batch *batch = &conveyor->batches[number % BATCHES_IN_FLIGHT];
        await(&conveyor->sent, number + 1);
        note(worker->failure,
             device_cause(mp_cuda.stream_wait_event(worker->stream, batch->ready, 0)));
        tally.call_time += free_batch(worker, batch);
        is_last = batch->is_last;
    }
    return tally;
}

struct tally run_handoff(struct worker *worker, uint64_t duration)
{
    struct trial *trial = worker->trial;
    return worker == &trial->workers[0] ? produce(worker, &trial->conveyor, duration)
                                        : consume(worker, &trial->conveyor);
}
