/*
 * The highest balance in each of at most MP_TIMELINE_POINTS equal stretches of time. The length of
 * the recording is not known in advance, so the stretches double whenever time runs past the last.
 */
#ifndef MILLPOND_REPORT_MEMORY_TIMELINE_H
#define MILLPOND_REPORT_MEMORY_TIMELINE_H

#include "report/recording.h"

/* Zeroed, it is empty. */
struct mp_timeline {
    /* Point i is of the times whose bits above `shift` are i. */
    struct mp_balance *points;
    size_t count;
    unsigned shift;
    struct mp_balance latest;
    /* The context's row may be other processes' too, so it does not make a balance higher. */
    bool ignores_context;
};

/* What the blocks and pools of a balance take. */
static inline int64_t mp_balance_taken(const struct mp_balance *balance)
{
    const int64_t *rows = balance->rows;
    return rows[MP_ROW_REQUESTED] + rows[MP_ROW_ROUNDING] + rows[MP_ROW_PENDING] +
           rows[MP_ROW_IDLE];
}

/* Whether the process holds more in `a` than in `b`, or as much and has asked for more. */
bool mp_timeline_is_higher(const struct mp_timeline *timeline, const struct mp_balance *a,
                           const struct mp_balance *b);

/* The balance holds from its time on, which is no earlier than the last. False without memory. */
bool mp_timeline_add(struct mp_timeline *timeline, const struct mp_balance *balance);

/* Carries the last balance on to `end`, and hands over the points that differ from the last. */
void mp_timeline_finish(struct mp_timeline *timeline, uint64_t end,
                        struct mp_device_memory *memory);

#endif
