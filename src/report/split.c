#include "report/split.h"

#include "os/size.h"

/* A shorter pause between two works is the price of a launch. */
#define LONGEST_LATENCY 20000

/* Each wait has these even after the budget has run out, which is enough for a plain stall. */
#define RESERVED_STEPS 32

/* Work that runs during a gap is sought among those that end in it, and so many after it. */
#define MOST_NEIGHBOURS 256

static uint64_t length_of(struct mp_stretch stretch)
{
    return mp_excess(stretch.end, stretch.start);
}

static struct mp_stretch common_part(struct mp_stretch a, struct mp_stretch b)
{
    return (struct mp_stretch){mp_max(a.start, b.start), mp_min(a.end, b.end)};
}

static struct mp_stretch run_of(const struct mp_recorded_work *work)
{
    return (struct mp_stretch){work->start, work->end};
}

static void suspect(struct mp_suspect *suspects, const struct mp_recorded_work *work,
                    uint64_t nanoseconds)
{
    struct mp_suspect *least = suspects;
    for (struct mp_suspect *known = suspects; known < suspects + MP_SUSPECTS; known++) {
        if (known->work && known->work->name == work->name && known->work->kind == work->kind) {
            known->nanoseconds += nanoseconds;
            if (length_of(run_of(work)) > length_of(run_of(known->work)))
                known->work = work;
            return;
        }
        least = known->nanoseconds < least->nanoseconds ? known : least;
    }
    if (nanoseconds > least->nanoseconds)
        *least = (struct mp_suspect){work, nanoseconds};
}

static struct mp_suspect chief_of(const struct mp_suspect *suspects)
{
    struct mp_suspect most = {0};
    for (size_t i = 0; i < MP_SUSPECTS; i++)
        most = suspects[i].nanoseconds > most.nanoseconds ? suspects[i] : most;
    return most;
}

struct mp_suspect mp_split_blocker(const struct mp_split *split, enum mp_cause cause)
{
    return chief_of(split->suspects[cause]);
}

static const struct mp_recorded_stream *stream_of(const struct mp_walker *walker,
                                                  const struct mp_recorded_work *work)
{
    return &walker->schedule->recording->streams.items[work->stream];
}

/* With a victim, only the kernels of its device's other streams can fill the GPU. */
static bool competes(const struct mp_walker *walker, const struct mp_recorded_work *work,
                     const struct mp_recorded_work *victim)
{
    return !victim || (work->stream != victim->stream && work->kind == MP_WORK_KERNEL &&
                       stream_of(walker, work)->device == stream_of(walker, victim)->device);
}

/* Makes suspects of what ran during a gap, and returns how much of the gap that covers. */
static uint64_t cover(struct mp_walker *walker, struct mp_suspect *suspects, struct mp_stretch gap,
                      const struct mp_recorded_work *victim)
{
    const struct mp_schedule *schedule = walker->schedule;
    size_t first = mp_first_ending_after(schedule, gap.start);
    size_t after = mp_first_ending_after(schedule, gap.end);
    size_t end = mp_min(after + MOST_NEIGHBOURS, schedule->recording->work.count);
    uint64_t uncovered_end = gap.end;
    uint64_t covered = 0;
    for (size_t place = end; place-- > first && mp_walker_step(walker);) {
        const struct mp_recorded_work *work =
            &schedule->recording->work.items[schedule->by_end[place]];
        struct mp_stretch during = common_part(run_of(work), gap);
        if (length_of(during) == 0 || !competes(walker, work, victim))
            continue;
        suspect(suspects, work, length_of(during));
        covered += length_of((struct mp_stretch){during.start, mp_min(during.end, uncovered_end)});
        uncovered_end = mp_min(uncovered_end, during.start);
    }
    return covered;
}

void mp_split_blame(struct mp_walker *walker, struct mp_split *split, struct mp_stretch stretch,
                    enum mp_cause cause)
{
    split->parts[cause] += length_of(stretch);
    if (cause != MP_CAUSE_UNEXPLAINED && length_of(stretch) > LONGEST_LATENCY)
        cover(walker, split->suspects[cause], stretch, NULL);
}

/*
 * Work that was free to start and did not. Once the GPU has got to it, only a lack of room holds it
 * up. Before that it may be behind a load, which the GPU makes only after all earlier work in the
 * context. With nothing of ours running, the GPU is most likely in another process's time slice.
 */
static void split_gap(struct mp_walker *walker, struct mp_split *split, struct mp_stretch gap,
                      const struct mp_recorded_work *work)
{
    const struct mp_recording *recording = walker->schedule->recording;
    struct mp_stretch on_gpu = common_part(gap, (struct mp_stretch){work->submitted, gap.end});
    struct mp_stretch before = {gap.start, mp_min(gap.end, on_gpu.start)};
    struct mp_suspect ahead[MP_SUSPECTS] = {0};
    uint64_t busy = 0;
    if (length_of(on_gpu) > LONGEST_LATENCY && work->kind == MP_WORK_KERNEL)
        busy = cover(walker, split->suspects[MP_CAUSE_BUSY_GPU], on_gpu, work);
    uint64_t behind = length_of(before) > LONGEST_LATENCY ? cover(walker, ahead, before, work) : 0;
    uint64_t idle = length_of(gap) - busy - behind;

    struct mp_suspect blocker = chief_of(ahead);
    bool is_loading = blocker.work && mp_has_load_between(walker->schedule, blocker.work, work);
    if (is_loading)
        suspect(split->suspects[MP_CAUSE_LOADING], blocker.work, blocker.nanoseconds);
    bool is_shared = work->kind == MP_WORK_KERNEL &&
                     recording->devices[stream_of(walker, work)->device].had_neighbours;
    split->parts[MP_CAUSE_BUSY_GPU] += busy;
    split->parts[is_loading ? MP_CAUSE_LOADING : MP_CAUSE_UNEXPLAINED] += behind;
    split->parts[is_shared && idle > LONGEST_LATENCY ? MP_CAUSE_OTHER_PROCESS
                                                     : MP_CAUSE_UNEXPLAINED] += idle;
}

/* Beyond an event or the legacy stream, all that the other stream did is one cause. */
static bool is_foreign(enum mp_cause cause)
{
    return cause == MP_CAUSE_EVENT || cause == MP_CAUSE_LEGACY_STREAM;
}

/* Takes the part of `left` from `start` on, and returns it. */
static struct mp_stretch take_from(struct mp_stretch *left, uint64_t start)
{
    struct mp_stretch taken = {mp_min(mp_max(start, left->start), left->end), left->end};
    left->end = taken.start;
    return taken;
}

/* Copies and fills behind the awaited kernel count as part of it. */
static enum mp_cause cause_of_run(struct mp_split *split, struct mp_dependency step)
{
    bool has_kernel = split->awaited && split->awaited->kind == MP_WORK_KERNEL;
    if (is_foreign(step.cause) || (has_kernel && step.work != split->awaited))
        return step.cause;
    if (!split->awaited || step.work->kind == MP_WORK_KERNEL)
        split->awaited = step.work;
    return MP_CAUSE_OWN_RUN;
}

void mp_split_wait(struct mp_walker *walker, struct mp_split *split, struct mp_stretch stretch,
                   struct mp_dependency last)
{
    if (last.work)
        split->parts[MP_CAUSE_UNEXPLAINED] += length_of(take_from(&stretch, last.work->end));
    walker->steps_left = mp_max(walker->steps_left, RESERVED_STEPS);
    for (struct mp_dependency step = last;
         step.work && length_of(stretch) > 0 && mp_walker_step(walker);) {
        const struct mp_recorded_work *work = step.work;
        enum mp_cause cause = cause_of_run(split, step);
        uint64_t run = length_of(take_from(&stretch, work->start));
        split->parts[cause] += run;
        suspect(split->suspects[cause], work, run);

        step = mp_work_waits_for(walker->schedule, work);
        uint64_t ready = mp_max(work->queued, step.work ? step.work->end : 0);
        struct mp_stretch gap = take_from(&stretch, ready);
        if (is_foreign(cause) ||
            (cause == MP_CAUSE_OWN_STREAM && length_of(gap) <= LONGEST_LATENCY))
            split->parts[cause] += length_of(gap);
        else
            split_gap(walker, split, gap, work);
        if (is_foreign(cause))
            step.cause = cause;
        if (step.work && step.work->end < work->queued)
            step.work = NULL;
    }
    split->parts[MP_CAUSE_UNEXPLAINED] += length_of(stretch);
}
