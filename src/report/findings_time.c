/* The findings that cost time. */
#include "report/findings.h"

#define MILLISECOND UINT64_C(1000000)

/* Less is not worth a reader's attention. */
#define LEAST_COST (5 * MILLISECOND)
#define LEAST_PERCENT 5

/*
 * Every program loads its kernels, which is a fault only if it waits for the GPU or takes this
 * long.
 */
#define LEAST_LOADING (250 * MILLISECOND)
/* A rare gap may be a host function's, so a neighbour is blamed only for this part of a run. */
#define NEIGHBOURS_SHARE 500
#define FEWEST_LOOP_ALLOCATIONS 20

static uint64_t percent_of_run(const struct mp_analysis *analysis, uint64_t nanoseconds)
{
    return nanoseconds / mp_max(1, analysis->active_nanoseconds / 100);
}

static bool matters(const struct mp_analysis *analysis, const struct mp_loss *loss)
{
    return loss->nanoseconds >= LEAST_COST &&
           percent_of_run(analysis, loss->nanoseconds) >= LEAST_PERCENT;
}

static void begin(const struct mp_analysis *analysis, enum mp_cause cause, const char *title,
                  struct mp_finding *finding)
{
    finding->key = mp_cause_terms[cause].key;
    finding->nanoseconds = analysis->losses[cause].nanoseconds;
    finding->origin = mp_origin_of(analysis->process->symbols, analysis->losses[cause].worst_stack);
    MP_WRITE(finding->title, "%s", title);
}

/* "name (stream 7, libtvm.so)". Names are cut here, and escaped where they are shown. */
static struct mp_sentence actor_text(const struct mp_analysis *analysis,
                                     const struct mp_actor *actor)
{
    struct mp_sentence text;
    MP_WRITE(text.text, "%.90s (stream %u%s%.40s)", actor->name,
             analysis->recording->streams.items[actor->stream].number, *actor->library ? ", " : "",
             actor->library);
    return text;
}

static struct mp_sentence blocker_text(const struct mp_analysis *analysis,
                                       const struct mp_stall *stall)
{
    struct mp_sentence text = {""};
    if (stall->cause == MP_CAUSE_OTHER_PROCESS)
        MP_WRITE(text.text, " for %.60s",
                 *stall->blocker.name ? stall->blocker.name : "another process");
    else if (*stall->blocker.name)
        MP_WRITE(text.text, " behind %.160s", actor_text(analysis, &stall->blocker).text);
    return text;
}

bool mp_find_stalls(const struct mp_analysis *analysis, enum mp_cause cause,
                    struct mp_finding *finding)
{
    static const char *const titles[MP_STALL_CAUSES] = {
        [MP_CAUSE_OWN_STREAM] = "A short kernel queues behind long work in its stream",
        [MP_CAUSE_EVENT] = "A short kernel waits for an event behind long work",
        [MP_CAUSE_LEGACY_STREAM] = "The legacy default stream holds up a kernel",
        [MP_CAUSE_BUSY_GPU] = "Another stream fills the GPU",
        [MP_CAUSE_OTHER_PROCESS] = "Another process takes turns on the GPU",
        [MP_CAUSE_LOADING] = "Kernels are loaded at their first use",
        [MP_CAUSE_FULL_QUEUE] = "The launch queue is full"};
    const struct mp_loss *loss = &analysis->losses[cause];
    const struct mp_stall *worst = &analysis->worst_stalls[cause];
    bool is_large = cause == MP_CAUSE_OTHER_PROCESS
                        ? loss->nanoseconds >=
                              mp_max(MILLISECOND, analysis->active_nanoseconds / NEIGHBOURS_SHARE)
                        : loss->nanoseconds >= LEAST_COST;
    if (is_large && cause == MP_CAUSE_LOADING)
        is_large = (*worst->blocker.name && worst->parts[cause] >= LEAST_COST) ||
                   (loss->nanoseconds >= LEAST_LOADING && matters(analysis, loss));
    if (!titles[cause] || !is_large)
        return false;
    begin(analysis, cause, titles[cause], finding);
    finding->is_estimate = worst->is_estimate;
    MP_WRITE(finding->text, "%s lost %s. In the worst, %.160s waited %s%.200s.",
             mp_noun_amount(loss->count, "wait").text, mp_time_amount(loss->nanoseconds).text,
             *worst->kernel.name ? actor_text(analysis, &worst->kernel).text : "the thread",
             mp_time_amount(worst->parts[cause]).text, blocker_text(analysis, worst).text);
    MP_WRITE(finding->fix, "%s", worst->cure);
    return true;
}

bool mp_find_allocation_loop(const struct mp_analysis *analysis, struct mp_finding *finding)
{
    const struct mp_loss *loss = &analysis->losses[MP_CAUSE_ALLOCATING];
    if (loss->count < FEWEST_LOOP_ALLOCATIONS || !matters(analysis, loss))
        return false;
    begin(analysis, MP_CAUSE_ALLOCATING, "Memory is allocated in a loop", finding);
    finding->is_estimate = true;
    double share = analysis->cacheable_share < 0.95 ? analysis->cacheable_share : 0.95;
    MP_WRITE(finding->text,
             "%s asked the driver for a size that had just been freed. They and the frees took %s.",
             mp_noun_amount(loss->count, "allocation").text,
             mp_time_amount(loss->nanoseconds).text);
    MP_WRITE(
        finding->fix,
        "Start the program with `millpond run --`, which should make this part about %.1f times "
        "as fast, or allocate once outside the loop.",
        1 / (1 - share));
    return true;
}

bool mp_find_waiting_frees(const struct mp_analysis *analysis, struct mp_finding *finding)
{
    const struct mp_loss *loss = &analysis->losses[MP_CAUSE_WAITING_FREES];
    if (loss->count < 2 || !matters(analysis, loss))
        return false;
    begin(analysis, MP_CAUSE_WAITING_FREES, "Frees wait for every stream", finding);
    MP_WRITE(finding->text,
             "%s spent %s waiting for the GPU, and queued nothing meanwhile. The worst waited %s "
             "for %.160s.",
             mp_noun_amount(loss->count, "free").text, mp_time_amount(loss->nanoseconds).text,
             mp_time_amount(loss->worst_nanoseconds).text,
             actor_text(analysis, &analysis->worst_free_blocker).text);
    MP_WRITE(
        finding->fix, "Use millpond_malloc and millpond_free, which wait for nothing.%s",
        analysis->recording->flags & MP_PROCESS_NO_WAIT
            ? ""
            : " With no rebuild, `millpond run --no-wait` does the same if the program does not "
              "rely on that wait.");
    return true;
}

static bool find_copies(const struct mp_analysis *analysis, enum mp_cause cause, const char *title,
                        struct mp_finding *finding)
{
    const struct mp_loss *loss = &analysis->losses[cause];
    if (!matters(analysis, loss))
        return false;
    begin(analysis, cause, title, finding);
    finding->is_estimate = !analysis->recording->has_tracing;
    MP_WRITE(finding->text, "%s moved %s in %s, or %.2g GB/s.",
             mp_noun_amount(loss->count, "call").text, mp_size_format(loss->bytes).text,
             mp_time_amount(loss->nanoseconds).text,
             (double)loss->bytes / (double)loss->nanoseconds);
    MP_WRITE(finding->fix, "%s memory from millpond_host_malloc or cudaMallocHost.",
             analysis->recording->flags & MP_PROCESS_FAST_COPY
                 ? "Allow the program more cores, or use"
                 : "Start the program with `millpond run --fast-copy --`, or use");
    return true;
}

bool mp_find_pageable_copies(const struct mp_analysis *analysis, struct mp_finding *finding)
{
    return find_copies(analysis, MP_CAUSE_PAGEABLE_COPIES, "Large copies use pageable memory",
                       finding);
}

bool mp_find_ragged_copies(const struct mp_analysis *analysis, struct mp_finding *finding)
{
    return find_copies(analysis, MP_CAUSE_RAGGED_COPIES, "Narrow 2D copies use pageable memory",
                       finding);
}
