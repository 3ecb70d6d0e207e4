/*
 * No stream has a thread. Work that has nothing to wait for runs inside the call that queues it.
 * Otherwise it becomes a task of its lane, and the lane's first task is in one of three states:
 * blocked by another lane, at a closed gate, or in a host function. Whichever thread sees a gate
 * open or a host function return runs all that this sets free.
 */
#include "queue.h"

#include "system.h"
#include "workers.h"

#include <stdlib.h>

struct task {
    struct link link;
    struct work work;
    struct clock after;
    /* The task's own copy of the source, or NULL. */
    void *staged;
};

static struct list blocked_lanes;
static struct list gated_lanes;
static bool gates_are_watched;
static pthread_cond_t progress = PTHREAD_COND_INITIALIZER;

static void end_host_function(void *owner);
static void end_gate_pause(void *unused);

static struct task *first_task(const struct lane *lane)
{
    return CONTAINER(lane->tasks.first, struct task, link);
}

static void finish_first_task(struct lane *lane)
{
    struct task *task = CONTAINER(list_take(&lane->tasks), struct task, link);
    clock_clear(&task->after);
    free(task->staged);
    free(task);
    lane->done++;
}

/* The host opens a gate by a store that nothing announces. */
static void pause_between_polls(void *unused)
{
    (void)unused;
    system_nap();
}

static void watch_gates(void)
{
    if (gates_are_watched || !gated_lanes.first)
        return;
    gates_are_watched = true;
    workers_start((struct job){.run = pause_between_polls, .finish = end_gate_pause});
}

/* Runs the tasks of a lane that is in no list, until one has to wait. */
static void advance(struct lane *lane)
{
    for (; lane->tasks.first; finish_first_task(lane)) {
        const struct task *task = first_task(lane);
        const struct work *work = &task->work;
        if (!order_is_done(&task->after)) {
            list_append(&blocked_lanes, &lane->waiting);
            return;
        }
        if (work->kind == WORK_HOST_FUNCTION) {
            workers_start((struct job){work->function, work->argument, end_host_function, lane});
            return;
        }
        if (!work_perform(work)) {
            list_append(&gated_lanes, &lane->waiting);
            watch_gates();
            return;
        }
    }
}

/* Tries each lane of a list once. Returns whether any got further. */
static bool advance_each(struct list *lanes)
{
    bool has_advanced = false;
    for (size_t left = lanes->count; left > 0; left--) {
        struct lane *lane = CONTAINER(list_take(lanes), struct lane, waiting);
        uint64_t before = lane->done;
        advance(lane);
        has_advanced |= lane->done != before;
    }
    return has_advanced;
}

static void spread_progress(void)
{
    while (advance_each(&blocked_lanes))
        continue;
    pthread_cond_broadcast(&progress);
}

static void poll_gates(void)
{
    while (advance_each(&gated_lanes))
        spread_progress();
}

static void end_gate_pause(void *unused)
{
    (void)unused;
    poll_gates();
    gates_are_watched = false;
    watch_gates();
}

static void end_host_function(void *owner)
{
    finish_first_task(owner);
    advance(owner);
    spread_progress();
}

static void add_task(struct lane *lane, const struct clock *after, const struct work *work)
{
    struct task *task = new_zeroed(sizeof *task);
    task->work = *work;
    task->after = clock_copy(after);
    if (work->needs_staging)
        task->staged = work_stage(&task->work);
    list_append(&lane->tasks, &task->link);
    if (lane->tasks.count == 1)
        advance(lane);
}

void queue_submit(struct lane *lane, struct clock *clock, const struct work *work)
{
    struct moment moment = {lane->number, ++lane->queued};
    order_prune(clock);
    work_judge(work, moment, clock);
    if (work->kind != WORK_HOST_FUNCTION && order_is_done(clock) && work_perform(work))
        lane->done++;
    else
        add_task(lane, clock, work);
    clock_raise(clock, moment);
}

CUresult queue_query(const struct clock *clock)
{
    if (!order_is_done(clock))
        poll_gates();
    if (!order_is_done(clock))
        return CUDA_ERROR_NOT_READY;
    order_learn(clock);
    return CUDA_SUCCESS;
}

void queue_wait(const struct clock *clock)
{
    struct clock awaited = clock_copy(clock);
    while (queue_query(&awaited) != CUDA_SUCCESS)
        pthread_cond_wait(&progress, &emulator_lock);
    clock_clear(&awaited);
}
