/*
 * The workers start each repeat together and run until its time is up, so all of them contend for
 * the whole of it. A repeat's figure is their summed time over their summed steps: the mean of
 * their own figures would punish an allocator twice for a lock that starves one thread.
 *
 * A worker that has failed does no more work but still meets the others at every barrier.
 */
#include "trial.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void note(char failure[FAILURE_CAPACITY], const char *cause)
{
    if (cause && !failure[0])
        snprintf(failure, FAILURE_CAPACITY, "%.*s", (int)strcspn(cause, "\n"), cause);
}

static struct tally run_for(struct worker *worker, uint64_t milliseconds)
{
    struct tally tally = worker->trial->benchmark->run(worker, milliseconds * 1000000U);
    note(worker->failure, device_cause(mp_cuda.stream_synchronize(worker->stream)));
    return tally;
}

static void fill(struct worker *worker)
{
    const struct trial *trial = worker->trial;
    for (uint32_t i = 0; i < trial->benchmark->workload->live_blocks && !worker->failure[0]; i++) {
        struct block *block = &worker->blocks[i];
        block->bytes = take_step(worker)->bytes;
        note(worker->failure,
             trial->allocator->allocate(&block->address, block->bytes, worker->stream));
    }
}

static void empty(struct worker *worker)
{
    const struct trial *trial = worker->trial;
    for (uint32_t i = 0; i < trial->benchmark->workload->live_blocks; i++) {
        const struct block *block = &worker->blocks[i];
        if (block->address)
            note(worker->failure,
                 trial->allocator->release(block->address, block->bytes, worker->stream));
    }
    note(worker->failure, device_cause(mp_cuda.stream_synchronize(worker->stream)));
}

/* The workers stand still between the two barriers of a pause, while the counters are read. */
static void pause_for_counters(struct trial *trial)
{
    pthread_barrier_wait(&trial->barrier);
    pthread_barrier_wait(&trial->barrier);
}

static void read_counters(struct trial *trial, struct allocator_counters *counters, char *failure)
{
    pthread_barrier_wait(&trial->barrier);
    if (trial->allocator->read_counters)
        note(failure, trial->allocator->read_counters(counters));
    pthread_barrier_wait(&trial->barrier);
}

static void *work(void *argument)
{
    struct worker *worker = argument;
    struct trial *trial = worker->trial;
    note(worker->failure, device_enter());
    fill(worker);
    pthread_barrier_wait(&trial->barrier);
    run_for(worker, 2 * (uint64_t)trial->schedule.milliseconds);
    pause_for_counters(trial);
    for (unsigned i = 0; i < trial->schedule.repeats; i++) {
        pthread_barrier_wait(&trial->barrier);
        worker->tallies[i] = run_for(worker, trial->schedule.milliseconds);
    }
    pause_for_counters(trial);
    empty(worker);
    return NULL;
}

static void start_worker(struct trial *trial, unsigned index)
{
    const struct workload *workload = trial->benchmark->workload;
    struct worker *worker = &trial->workers[index];
    worker->trial = trial;
    worker->steps = workload_draw(workload, index + 1, STEP_COUNT);
    /* The spare end keeps the next worker's blocks off this one's cache lines. */
    worker->blocks = calloc(1, workload->live_blocks * sizeof(struct block) + WORKER_ALIGNMENT);
    note(worker->failure,
         device_cause(mp_cuda.stream_create(&worker->stream, CU_STREAM_NON_BLOCKING)));
    if (!worker->steps || !worker->blocks || pthread_create(&worker->thread, NULL, work, worker)) {
        /* The workers already started would wait at the barrier for ever. */
        fputs("millpond-bench: the host has no room for another thread\n", stderr);
        exit(EXIT_FAILURE);
    }
}

static void run_workers(struct trial *trial, struct measurement *measurement)
{
    unsigned threads = trial->benchmark->workload->threads;
    pthread_barrier_init(&trial->barrier, NULL, threads + 1);
    for (unsigned i = 0; i < threads; i++)
        start_worker(trial, i);
    pthread_barrier_wait(&trial->barrier);
    read_counters(trial, &measurement->before, measurement->failure);
    for (unsigned i = 0; i < trial->schedule.repeats; i++)
        pthread_barrier_wait(&trial->barrier);
    read_counters(trial, &measurement->after, measurement->failure);
    for (unsigned i = 0; i < threads; i++) {
        pthread_join(trial->workers[i].thread, NULL);
        note(measurement->failure, trial->workers[i].failure);
    }
    pthread_barrier_destroy(&trial->barrier);
}

static void discard_workers(struct trial *trial, char *failure)
{
    for (unsigned i = 0; i < trial->benchmark->workload->threads; i++) {
        struct worker *worker = &trial->workers[i];
        if (worker->stream)
            note(failure, device_cause(mp_cuda.stream_destroy(worker->stream)));
        free(worker->steps);
        free(worker->blocks);
    }
    for (int i = 0; i < BATCHES_IN_FLIGHT; i++) {
        if (trial->conveyor.batches[i].ready)
            note(failure, device_cause(mp_cuda.event_destroy(trial->conveyor.batches[i].ready)));
    }
}

static int compare_times(const void *left, const void *right)
{
    double difference = *(const double *)left - *(const double *)right;
    return (difference > 0) - (difference < 0);
}

/* Leaves the times sorted. */
static double median(double *times, unsigned count)
{
    qsort(times, count, sizeof *times, compare_times);
    return (times[(count - 1) / 2] + times[count / 2]) / 2;
}

static void summarise(const struct trial *trial, struct measurement *measurement)
{
    unsigned repeats = trial->schedule.repeats;
    double step_times[MOST_REPEATS] = {0};
    double call_times[MOST_REPEATS] = {0};
    for (unsigned repeat = 0; repeat < repeats; repeat++) {
        struct tally sum = {0};
        for (unsigned i = 0; i < trial->benchmark->workload->threads; i++) {
            const struct tally *tally = &trial->workers[i].tallies[repeat];
            sum.steps += tally->steps;
            sum.step_time += tally->step_time;
            sum.call_time += tally->call_time;
        }
        step_times[repeat] = (double)sum.step_time / (double)sum.steps;
        call_times[repeat] = (double)sum.call_time / (double)sum.steps;
        measurement->steps += sum.steps;
    }
    measurement->step_time = median(step_times, repeats);
    measurement->call_time = median(call_times, repeats);
    measurement->spread = call_times[repeats - 1] / call_times[0];
    measurement->valid = true;
}

struct measurement measure(const struct allocator *allocator, const struct benchmark *benchmark,
                           struct schedule schedule)
{
    struct measurement measurement = {0};
    struct trial trial = {.allocator = allocator, .benchmark = benchmark, .schedule = schedule};
    note(measurement.failure, allocator->open());
    if (measurement.failure[0])
        return measurement;
    run_workers(&trial, &measurement);
    /* Some allocators keep the handles of the streams that they have seen, so those go last. */
    note(measurement.failure, allocator->close());
    discard_workers(&trial, measurement.failure);
    if (!measurement.failure[0])
        summarise(&trial, &measurement);
    return measurement;
}
