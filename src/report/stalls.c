/* Finds the slow waits among a process's calls. */
#include "os/size.h"
#include "report/analysis.h"
#include "trace/array.h"
#include "trace/names.h"

/* A thread's slow calls belong to one stall if no more than this lies between them. */
#define LONGEST_PAUSE 1000000

/* The slow loads and launch that a thread has just made, which its next wait may continue. */
struct prelude {
    struct mp_stall stall;
    struct mp_split split;
};

struct search {
    struct mp_analysis *analysis;
    /* From a thread, to one more than the index of its prelude. */
    struct mp_names threads;
    MP_ARRAY(struct prelude) preludes;
};

static uint64_t length_of(const struct mp_recorded_call *call)
{
    return call->end - call->start;
}

static struct mp_stretch stretch_of(const struct mp_recorded_call *call)
{
    return (struct mp_stretch){call->start, call->end};
}

static const struct mp_recorded_work *kernel_launched_by(const struct mp_analysis *analysis,
                                                         const struct mp_recorded_call *launch)
{
    const struct mp_recorded_work *work =
        mp_last_work(&analysis->schedule, (struct mp_point){launch->end, launch->stream}, MP_NEVER);
    /* Copies that were queued later carry no time of their own, and come out behind it. */
    for (int i = 0; work && work->kind != MP_WORK_KERNEL && i < 16; i++)
        work = work > analysis->recording->work.items && work[-1].stream == work->stream ? work - 1
                                                                                         : NULL;
    return work && work->queued >= launch->start && work->queued > 0 ? work : NULL;
}

/* `events` counts the waits on events so far. */
static struct mp_dependency end_of_wait(const struct mp_analysis *analysis,
                                        const struct mp_recorded_call *wait, size_t *events)
{
    const struct mp_schedule *schedule = &analysis->schedule;
    struct mp_point point = {wait->start, wait->stream};
    if (wait->kind == MP_WAIT_EVENT)
        point = schedule->awaited_events.items[(*events)++];
    if (wait->kind != MP_WAIT_CONTEXT)
        return mp_point_waits_for(schedule, point, wait->end);
    return (struct mp_dependency){
        mp_last_in_context(schedule, (uint32_t)wait->object, wait->start, wait->end),
        MP_CAUSE_OWN_STREAM};
}

static void note_wait(struct mp_analysis *analysis, const struct mp_recorded_work *work,
                      const struct mp_recorded_call *wait)
{
    if (!work || work->kind != MP_WORK_KERNEL || work->end < wait->start)
        return;
    uint64_t *quickest = &analysis->kernels[work->name].quickest_wait;
    if (!*quickest || length_of(wait) < *quickest)
        *quickest = length_of(wait) + 1;
}

static void learn_kernels(struct mp_analysis *analysis)
{
    size_t events = 0;
    for (size_t i = 0; i < analysis->recording->calls.count; i++) {
        const struct mp_recorded_call *call = &analysis->recording->calls.items[i];
        if (call->type == MP_RECORD_WAIT)
            note_wait(analysis, end_of_wait(analysis, call, &events).work, call);
        const struct mp_recorded_work *kernel =
            call->type == MP_RECORD_LAUNCH ? kernel_launched_by(analysis, call) : NULL;
        if (kernel && !analysis->kernels[kernel->name].thread) {
            analysis->kernels[kernel->name].stack = call->stack;
            analysis->kernels[kernel->name].thread = call->thread;
        }
    }
}

/* The first overhead of the call's thread that starts in it or later. */
static size_t first_overhead(const struct mp_recording *recording,
                             const struct mp_recorded_call *call)
{
    size_t low = 0;
    size_t high = recording->overheads.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        const struct mp_recorded_overhead *overhead = &recording->overheads.items[middle];
        if (overhead->thread != call->thread ? overhead->thread < call->thread
                                             : overhead->start < call->start)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Overheads nest, and the tracer's own may lie inside a load. */
static void split_launch(struct mp_analysis *analysis, const struct mp_recorded_call *call,
                         struct mp_split *split)
{
    const struct mp_recording *recording = analysis->recording;
    enum mp_cause rest = call->kind == MP_LAUNCH_LOAD ? MP_CAUSE_LOADING : MP_CAUSE_UNEXPLAINED;
    enum mp_cause outer = rest;
    uint64_t reached = call->start;
    for (size_t i = first_overhead(recording, call);
         i < recording->overheads.count && mp_walker_step(&analysis->walker); i++) {
        const struct mp_recorded_overhead *overhead = &recording->overheads.items[i];
        if (overhead->thread != call->thread || overhead->start >= call->end)
            break;
        enum mp_cause cause = mp_cause_of_overhead(overhead->kind);
        uint64_t end = mp_min(overhead->end, call->end);
        uint64_t nested =
            mp_min(mp_excess(mp_min(end, reached), overhead->start), split->parts[outer]);
        if (cause == MP_CAUSE_RECORDING) {
            split->parts[outer] -= nested;
            split->parts[cause] += nested;
        }
        if (end <= reached)
            continue;
        mp_split_blame(&analysis->walker, split, (struct mp_stretch){reached, overhead->start},
                       rest);
        mp_split_blame(&analysis->walker, split,
                       (struct mp_stretch){mp_max(overhead->start, reached), end}, cause);
        outer = cause;
        reached = end;
    }
    mp_split_blame(&analysis->walker, split, (struct mp_stretch){reached, call->end}, rest);
}

static void conclude(struct search *search, struct prelude *prelude)
{
    if (prelude->stall.nanoseconds == 0)
        return;
    if (prelude->stall.nanoseconds >= MP_SLOW_NANOSECONDS)
        mp_stall_enter(search->analysis, prelude->stall, &prelude->split);
    *prelude = (struct prelude){0};
}

/* NULL without memory. It is empty unless the call follows on from it. */
static struct prelude *prelude_of(struct search *search, const struct mp_recorded_call *call)
{
    uint32_t *number = mp_names_at(&search->threads, (struct mp_name){"", call->thread});
    /* Beyond so many threads, which only a hostile file has, they share. */
    if (number && !*number && search->preludes.count >= UINT16_MAX)
        *number = 1;
    if (number && !*number) {
        if (!MP_ARRAY_APPEND(search->preludes, (struct prelude){0}))
            return NULL;
        *number = (uint32_t)search->preludes.count;
    }
    struct prelude *prelude = number ? &search->preludes.items[*number - 1] : NULL;
    if (prelude && (prelude->stall.thread != call->thread || call->start < prelude->stall.end ||
                    call->start - prelude->stall.end > LONGEST_PAUSE))
        conclude(search, prelude);
    return prelude;
}

static void extend(struct mp_stall *stall, const struct mp_recorded_call *call, uint64_t end)
{
    if (stall->nanoseconds == 0)
        stall->start = call->start;
    stall->end = end;
    stall->nanoseconds += end - call->start;
    stall->thread = call->thread;
    stall->stack = call->stack ? call->stack : stall->stack;
}

static void add_launch(struct search *search, struct prelude *prelude,
                       const struct mp_recorded_call *call)
{
    if (prelude->split.awaited)
        conclude(search, prelude);
    if (length_of(call) == 0)
        return;
    extend(&prelude->stall, call, call->end);
    split_launch(search->analysis, call, &prelude->split);
    prelude->split.awaited = kernel_launched_by(search->analysis, call);
}

static void add_wait(struct search *search, struct prelude *prelude,
                     const struct mp_recorded_call *call, struct mp_stretch stretch,
                     struct mp_dependency last)
{
    if (prelude->split.awaited && prelude->split.awaited != last.work)
        conclude(search, prelude);
    if (prelude->stall.nanoseconds + (stretch.end - stretch.start) >= MP_SLOW_NANOSECONDS) {
        extend(&prelude->stall, call, stretch.end);
        mp_split_wait(&search->analysis->walker, &prelude->split, stretch, last);
    }
    conclude(search, prelude);
}

/* A copy that blocks is a wait until its stream has got to it. */
static void add_copy(struct search *search, struct prelude *prelude,
                     const struct mp_recorded_call *call)
{
    struct mp_dependency last = mp_copy_waits_for(&search->analysis->schedule, call);
    if (last.work)
        add_wait(search, prelude, call,
                 (struct mp_stretch){call->start, mp_min(last.work->end, call->end)}, last);
}

static bool search_calls(struct search *search)
{
    const struct mp_recording *recording = search->analysis->recording;
    size_t events = 0;
    for (size_t i = 0; i < recording->calls.count; i++) {
        const struct mp_recorded_call *call = &recording->calls.items[i];
        bool is_slow_copy = call->type == MP_RECORD_COPY && length_of(call) >= MP_SLOW_NANOSECONDS;
        if (call->type != MP_RECORD_LAUNCH && call->type != MP_RECORD_WAIT && !is_slow_copy)
            continue;
        struct prelude *prelude = prelude_of(search, call);
        if (!prelude)
            return false;
        if (call->type == MP_RECORD_LAUNCH)
            add_launch(search, prelude, call);
        else if (is_slow_copy)
            add_copy(search, prelude, call);
        else
            add_wait(search, prelude, call, stretch_of(call),
                     end_of_wait(search->analysis, call, &events));
    }
    for (size_t i = 0; i < search->preludes.count; i++)
        conclude(search, &search->preludes.items[i]);
    return true;
}

bool mp_stalls_find(struct mp_analysis *analysis)
{
    struct mp_process_report *process = analysis->process;
    process->stalls.capacity = 2 * (size_t)MP_MOST_STALLS;
    process->stalls.items = malloc(process->stalls.capacity * sizeof *process->stalls.items);
    if (!process->stalls.items)
        return false;
    learn_kernels(analysis);
    struct search search = {.analysis = analysis};
    bool has_memory = search_calls(&search);
    mp_names_release(&search.threads);
    free(search.preludes.items);
    mp_stalls_sort(process);
    process->has_unfollowed_waits = analysis->walker.has_run_out;
    return has_memory;
}
