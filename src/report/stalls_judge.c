/* Whether a slow wait is a fault, whose, and what cures it. */
#include "os/size.h"
#include "report/analysis.h"

#include <stdlib.h>

/* A blocker is out of proportion if it takes this many times as long as the kernel behind it. */
#define DISPROPORTION 5
/* Ahead of it in a stream, one that takes less than this is part of a steady flow. */
#define SHORTEST_BLOCKER 1000000

/* A queue fills in every program that runs ahead of its GPU, but not for this long at once. */
#define LONG_FULL_QUEUE 5000000

static const char *const cures[MP_STALL_CAUSES] = {
    [MP_CAUSE_OWN_RUN] = "",
    [MP_CAUSE_OWN_STREAM] =
        "If the kernel does not need that work's results, launch it on a stream "
        "of its own, made with cudaStreamNonBlocking.",
    [MP_CAUSE_EVENT] = "Record the event straight after the work that the kernel needs, ahead of "
                       "the long work, or drop the cudaStreamWaitEvent.",
    [MP_CAUSE_LEGACY_STREAM] =
        "If the kernel does not need that work's results, launch it on a stream made with "
        "cudaStreamNonBlocking. Priority does not help here.",
    [MP_CAUSE_BUSY_GPU] =
        "Launch the kernel on a stream of higher priority "
        "(cudaStreamCreateWithPriority). It then starts as soon as a block of the "
        "other kernel ends.",
    [MP_CAUSE_OTHER_PROCESS] = "Give the process a GPU of its own, or run both under MPS. Stream "
                               "priority does not reach across processes.",
    [MP_CAUSE_LOADING] = "Launch each kernel once at start-up, while the GPU is idle, or set "
                         "CUDA_MODULE_LOADING=EAGER.",
    [MP_CAUSE_FULL_QUEUE] = "Keep fewer launches queued behind long work: launch them as one CUDA "
                            "graph, or on another stream.",
    [MP_CAUSE_RECORDING] = "",
    [MP_CAUSE_UNEXPLAINED] = ""};

/* Blocks are not interrupted, so priority cannot help a stream that has it already. */
static const char cure_beyond_priority[] =
    "Its stream has the higher priority already, so make the other kernel's blocks shorter, or "
    "launch fewer of them.";

static const char cure_on_legacy[] =
    "The kernel is on stream 0, which waits for every blocking stream. If it does not need their "
    "results, launch it on a stream made with cudaStreamNonBlocking.";

struct mp_actor mp_actor_of(const struct mp_analysis *analysis, const struct mp_recorded_work *work)
{
    struct mp_symbols *symbols = analysis->process->symbols;
    if (!work)
        return (struct mp_actor){"", 0, ""};
    if (work->kind != MP_WORK_KERNEL)
        return (struct mp_actor){work->kind == MP_WORK_COPY ? "a copy" : "a fill", work->stream,
                                 ""};
    struct mp_actor actor = {mp_kernel_name(symbols, work->name), work->stream, ""};
    uint32_t stack = analysis->kernels[work->name].stack;
    const struct mp_origin *origin = stack ? mp_origin_of(symbols, stack) : NULL;
    if (origin)
        actor.library = *origin->framework ? origin->framework : origin->library;
    return actor;
}

static uint64_t run_of(const struct mp_recorded_work *work)
{
    return work ? work->end - work->start : 0;
}

static const char *framework_of(const struct mp_analysis *analysis,
                                const struct mp_recorded_work *work)
{
    uint32_t stack = work->kind == MP_WORK_KERNEL ? analysis->kernels[work->name].stack : 0;
    return stack ? mp_origin_of(analysis->process->symbols, stack)->framework : NULL;
}

/*
 * Work ahead of a kernel stands out if it is nearly all one long kernel's, or another framework's.
 */
static bool stands_out(const struct mp_analysis *analysis, const struct mp_split *split,
                       enum mp_cause cause)
{
    struct mp_suspect blocker = mp_split_blocker(split, cause);
    uint64_t proportionate = DISPROPORTION * run_of(split->awaited);
    if (!split->awaited || !blocker.work || split->parts[cause] < proportionate)
        return false;
    if (blocker.nanoseconds >= split->parts[cause] / 10 * 9 &&
        run_of(blocker.work) >= mp_max(proportionate, SHORTEST_BLOCKER))
        return true;
    const char *ours = framework_of(analysis, split->awaited);
    const char *theirs = framework_of(analysis, blocker.work);
    return ours && theirs && *theirs && strcmp(ours, theirs) != 0;
}

/* Any program that keeps a GPU busy waits behind its own work, and shares the GPU among streams. */
static bool is_ordinary(const struct mp_analysis *analysis, const struct mp_stall *stall,
                        const struct mp_split *split)
{
    uint64_t part = stall->parts[stall->cause];
    /* A copy most likely fetches what the work ahead of it makes. */
    bool is_kernel = split->awaited && split->awaited->kind == MP_WORK_KERNEL;
    switch (stall->cause) {
    case MP_CAUSE_OWN_STREAM:
    case MP_CAUSE_EVENT:
        return !is_kernel || !stands_out(analysis, split, stall->cause);
    case MP_CAUSE_LEGACY_STREAM:
    case MP_CAUSE_BUSY_GPU:
        return !is_kernel || part < DISPROPORTION * run_of(split->awaited);
    case MP_CAUSE_FULL_QUEUE:
        return part < LONG_FULL_QUEUE;
    case MP_CAUSE_OTHER_PROCESS:
    case MP_CAUSE_LOADING:
        return false;
    default:
        return true;
    }
}

/*
 * A short kernel may well need the long one ahead of it. That is less likely if it is sometimes
 * quick, or if another thread launches the long one.
 */
static bool is_avoidable(const struct mp_analysis *analysis, const struct mp_stall *stall,
                         const struct mp_split *split)
{
    if (stall->cause != MP_CAUSE_OWN_STREAM && stall->cause != MP_CAUSE_EVENT)
        return true;
    const struct mp_recorded_work *blocker = mp_split_blocker(split, stall->cause).work;
    const struct mp_kernel_facts *kernel = &analysis->kernels[split->awaited->name];
    uint32_t other_thread = blocker ? analysis->kernels[blocker->name].thread : 0;
    return (kernel->quickest_wait && kernel->quickest_wait < stall->nanoseconds / DISPROPORTION) ||
           (kernel->thread && other_thread && kernel->thread != other_thread);
}

static const char *cure_for(const struct mp_recording *recording, const struct mp_stall *stall)
{
    const struct mp_recorded_stream *own = &recording->streams.items[stall->kernel.stream];
    const struct mp_recorded_stream *other = &recording->streams.items[stall->blocker.stream];
    if (stall->cause == MP_CAUSE_BUSY_GPU && own->priority < other->priority)
        return cure_beyond_priority;
    if (stall->cause == MP_CAUSE_LEGACY_STREAM && own->kind == MP_STREAM_LEGACY)
        return cure_on_legacy;
    if (stall->cause == MP_CAUSE_LOADING &&
        (!*stall->blocker.name || (recording->flags & MP_PROCESS_LOADS_EAGERLY)))
        return "It is paid once in each process, so run a warm-up step before the work that must "
               "be fast.";
    return cures[stall->cause];
}

static void name_actors(const struct mp_analysis *analysis, struct mp_stall *stall,
                        const struct mp_split *split)
{
    const struct mp_recording *recording = analysis->recording;
    struct mp_suspect blocker = mp_split_blocker(split, stall->cause);
    /* A load waits for a kernel only sometimes, and otherwise just runs beside it. */
    bool has_blocker = stall->cause != MP_CAUSE_OWN_RUN && stall->cause != MP_CAUSE_RECORDING &&
                       (stall->cause != MP_CAUSE_LOADING ||
                        (blocker.work && blocker.work->end <= stall->end &&
                         blocker.nanoseconds >= stall->parts[stall->cause] / 2));
    stall->kernel = mp_actor_of(analysis, split->awaited);
    stall->blocker = mp_actor_of(analysis, has_blocker ? blocker.work : NULL);
    if (stall->cause == MP_CAUSE_OTHER_PROCESS) {
        uint32_t device = recording->streams.items[stall->kernel.stream].device;
        stall->blocker.name = recording->devices[device].neighbour_name;
    }
    stall->cure = stall->is_ordinary ? "" : cure_for(recording, stall);
}

static int compare_stalls(const void *a, const void *b)
{
    const struct mp_stall *left = a;
    const struct mp_stall *right = b;
    if (left->is_ordinary != right->is_ordinary)
        return left->is_ordinary ? 1 : -1;
    if (left->nanoseconds != right->nanoseconds)
        return left->nanoseconds > right->nanoseconds ? -1 : 1;
    return (left->start > right->start) - (left->start < right->start);
}

void mp_stalls_sort(struct mp_process_report *process)
{
    qsort(process->stalls.items, process->stalls.count, sizeof *process->stalls.items,
          compare_stalls);
    process->stalls.count = mp_min(process->stalls.count, MP_MOST_STALLS);
}

static void keep(struct mp_analysis *analysis, struct mp_stall *stall, const struct mp_split *split)
{
    struct mp_process_report *process = analysis->process;
    if (process->stalls.count == process->stalls.capacity)
        mp_stalls_sort(process);
    /* Once the list has been cut, its last kept one is the least that is still worth naming. */
    if (process->stall_count > process->stalls.capacity &&
        compare_stalls(stall, &process->stalls.items[MP_MOST_STALLS - 1]) > 0)
        return;
    name_actors(analysis, stall, split);
    process->stalls.items[process->stalls.count++] = *stall;
}

void mp_stall_enter(struct mp_analysis *analysis, struct mp_stall stall,
                    const struct mp_split *split)
{
    struct mp_process_report *process = analysis->process;
    for (enum mp_cause cause = 0; cause < MP_STALL_CAUSES; cause++) {
        stall.parts[cause] = split->parts[cause];
        stall.cause = stall.parts[cause] > stall.parts[stall.cause] ? cause : stall.cause;
    }
    stall.is_estimate =
        stall.cause == MP_CAUSE_OTHER_PROCESS || stall.cause == MP_CAUSE_BUSY_GPU ||
        (stall.cause == MP_CAUSE_LOADING && mp_split_blocker(split, stall.cause).work);
    stall.is_ordinary = is_ordinary(analysis, &stall, split);
    process->stall_count++;
    keep(analysis, &stall, split);
    if (stall.is_ordinary)
        return;
    uint64_t part = stall.parts[stall.cause];
    process->lost_nanoseconds[stall.cause] += part;
    if (!is_avoidable(analysis, &stall, split))
        return;
    mp_loss_add(&analysis->losses[stall.cause], part, stall.stack);
    if (part > analysis->worst_stalls[stall.cause].parts[stall.cause]) {
        name_actors(analysis, &stall, split);
        analysis->worst_stalls[stall.cause] = stall;
    }
}
