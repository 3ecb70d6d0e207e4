/* The work on one process's time, between its recording and its findings. */
#ifndef MILLPOND_REPORT_ANALYSIS_H
#define MILLPOND_REPORT_ANALYSIS_H

#include "report/split.h"

/* What is known of the kernels of one name. */
struct mp_kernel_facts {
    /* Of the first launch that was recorded; 0 if none was. */
    uint32_t stack;
    uint32_t thread;
    /* The shortest wait for one, plus 1; 0 if none was waited for. */
    uint64_t quickest_wait;
};

/* Calls that lost time in one way, and the one that lost most. */
struct mp_loss {
    uint64_t count;
    uint64_t nanoseconds;
    uint64_t bytes;
    uint64_t worst_nanoseconds;
    uint32_t worst_stack;
};

static inline void mp_loss_add(struct mp_loss *loss, uint64_t nanoseconds, uint32_t stack)
{
    loss->count++;
    loss->nanoseconds += nanoseconds;
    if (nanoseconds > loss->worst_nanoseconds && (stack || !loss->worst_stack)) {
        loss->worst_nanoseconds = nanoseconds;
        loss->worst_stack = stack;
    }
}

struct mp_analysis {
    struct mp_process_report *process;
    const struct mp_recording *recording;
    struct mp_schedule schedule;
    struct mp_walker walker;
    /* By the text of their name. */
    struct mp_kernel_facts *kernels;
    /* From the first call to the last. */
    uint64_t active_nanoseconds;

    /* Only what a change to the program could save. */
    struct mp_loss losses[MP_CAUSES];
    struct mp_stall worst_stalls[MP_STALL_CAUSES];
    struct mp_actor worst_free_blocker;
    /* Downloads into memory that the CPU does not cache. */
    struct mp_loss uncached_reads;
    /* The largest part of any thread's time that `millpond run` would save. */
    double cacheable_share;
};

/* A call that takes less is no stall. */
#define MP_SLOW_NANOSECONDS 500000

struct mp_actor mp_actor_of(const struct mp_analysis *analysis,
                            const struct mp_recorded_work *work);

/*
 * Judges a slow wait, of which all but the parts and actors are filled in, and keeps it if it may.
 */
void mp_stall_enter(struct mp_analysis *analysis, struct mp_stall stall,
                    const struct mp_split *split);

/* Puts the stalls in their order, and keeps the first MP_MOST_STALLS. */
void mp_stalls_sort(struct mp_process_report *process);

/* These are false without memory. The first fills in the process's stalls. */
bool mp_stalls_find(struct mp_analysis *analysis);
bool mp_losses_count(struct mp_analysis *analysis);

/* Offers the report the findings of the process with this index. */
void mp_findings_offer(const struct mp_analysis *analysis, struct mp_report *report, size_t index);

void mp_verdict_write(struct mp_report *report);
bool mp_caveats_gather(struct mp_report *report);

#endif
