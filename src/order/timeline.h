/*
 * The fences of one stream, numbered by a serial that only rises.
 *
 * The open fence covers whatever is freed now. Closing it starts the next; recording an event
 * afterwards lets it pass. A fence that passes takes all earlier ones with it, so a fence that
 * never gets an event of its own is late but never wrong. The caller locks.
 */
#ifndef MILLPOND_ORDER_TIMELINE_H
#define MILLPOND_ORDER_TIMELINE_H

#include "order/context.h"

/* With more in flight, the newest event gives way to the next. This bounds a stream's events. */
#define MP_TIMELINE_MARKS 16U

struct mp_mark {
    uint64_t serial;
    struct mp_event *event;
};

struct mp_timeline {
    uint64_t open;
    uint64_t passed;
    /* The recorded fences that have not been seen to pass, oldest first. */
    unsigned mark_count;
    struct mp_mark marks[MP_TIMELINE_MARKS];
};

/* Takes over an event that was recorded after the fence `serial` was closed. */
void mp_timeline_mark(struct mp_timeline *timeline, uint64_t serial, struct mp_event *event);

/* Notes that the fences up to `serial`, which is closed, have passed. */
void mp_timeline_pass(struct mp_timeline *timeline, uint64_t serial);

/* Asks the driver which fences have passed. */
void mp_timeline_poll(struct mp_timeline *timeline);

/* The oldest mark that covers `serial`, or NULL. */
const struct mp_mark *mp_timeline_mark_for(const struct mp_timeline *timeline, uint64_t serial);

/* The newest mark, or NULL. */
const struct mp_mark *mp_timeline_last_mark(const struct mp_timeline *timeline);

#endif
