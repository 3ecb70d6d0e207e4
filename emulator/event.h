/* Events. An event is a copy of a clock, so it outlives the stream that it was recorded on. */
#ifndef MILLPOND_EMULATOR_EVENT_H
#define MILLPOND_EMULATOR_EVENT_H

#include "context.h"

struct event {
    struct object object;
    struct context *context;
    struct clock clock;
    /* The capture that it was last recorded in, or 0. Its clock then names that graph's nodes. */
    uint64_t capture_id;
    bool was_recorded;
};

CUresult event_find(CUevent handle, struct event **event);

/* Starts a new record, which covers nothing so far. */
void event_start_record(struct event *event);

void events_end_context(const struct context *context);

#endif
