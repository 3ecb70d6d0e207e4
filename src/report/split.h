/*
 * Splits the time of a wait by walking back along its critical path: from the work that ended it,
 * to what that waited for, and so on to the wait's start.
 */
#ifndef MILLPOND_REPORT_SPLIT_H
#define MILLPOND_REPORT_SPLIT_H

#include "report/schedule.h"

/* The kernels of one name that took part of a wait, and the longest of them. */
struct mp_suspect {
    const struct mp_recorded_work *work;
    uint64_t nanoseconds;
};

/* When there are more, the least gives way, so one that dominates is always among them. */
#define MP_SUSPECTS 4

/* All zero is empty. Several stretches of time may be added to one. */
struct mp_split {
    uint64_t parts[MP_STALL_CAUSES];
    struct mp_suspect suspects[MP_STALL_CAUSES][MP_SUSPECTS];
    /* What was waited for: the stream's last kernel, or its last work if it has no kernel. */
    const struct mp_recorded_work *awaited;
};

struct mp_stretch {
    uint64_t start;
    uint64_t end;
};

struct mp_walker {
    const struct mp_schedule *schedule;
    /* Waits that overlap walk the same work. When these run out, the rest stays unexplained. */
    uint64_t steps_left;
    bool has_run_out;
};

static inline bool mp_walker_step(struct mp_walker *walker)
{
    walker->has_run_out |= walker->steps_left == 0;
    if (walker->steps_left == 0)
        return false;
    walker->steps_left--;
    return true;
}

/* Adds a stretch that `last` brought to an end. Its work may be NULL. */
void mp_split_wait(struct mp_walker *walker, struct mp_split *split, struct mp_stretch stretch,
                   struct mp_dependency last);

/* Adds a stretch to one cause, with whatever ran meanwhile as its suspects. */
void mp_split_blame(struct mp_walker *walker, struct mp_split *split, struct mp_stretch stretch,
                    enum mp_cause cause);

/* The one that took most. Its work is NULL if there is none. */
struct mp_suspect mp_split_blocker(const struct mp_split *split, enum mp_cause cause);

#endif
