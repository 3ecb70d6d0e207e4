#include "order/timeline.h"

#include <string.h>

const struct mp_mark *mp_timeline_last_mark(const struct mp_timeline *timeline)
{
    return timeline->mark_count ? &timeline->marks[timeline->mark_count - 1] : NULL;
}

const struct mp_mark *mp_timeline_mark_for(const struct mp_timeline *timeline, uint64_t serial)
{
    for (unsigned i = 0; i < timeline->mark_count; i++) {
        if (timeline->marks[i].serial >= serial)
            return &timeline->marks[i];
    }
    return NULL;
}

void mp_timeline_pass(struct mp_timeline *timeline, uint64_t serial)
{
    if (serial <= timeline->passed)
        return;
    timeline->passed = serial;
    unsigned count = 0;
    for (; count < timeline->mark_count && timeline->marks[count].serial <= serial; count++)
        mp_event_drop(timeline->marks[count].event);
    timeline->mark_count -= count;
    memmove(timeline->marks, timeline->marks + count,
            timeline->mark_count * sizeof timeline->marks[0]);
}

static bool poll_mark(struct mp_timeline *timeline, const struct mp_mark *mark)
{
    if (mp_cuda.event_query(mark->event->handle) != CUDA_SUCCESS)
        return false;
    mp_timeline_pass(timeline, mark->serial);
    return true;
}

void mp_timeline_poll(struct mp_timeline *timeline)
{
    /* A stream that has caught up costs one query. */
    if (!timeline->mark_count || poll_mark(timeline, mp_timeline_last_mark(timeline)))
        return;
    while (timeline->mark_count > 1 && poll_mark(timeline, &timeline->marks[0]))
        continue;
}

void mp_timeline_mark(struct mp_timeline *timeline, uint64_t serial, struct mp_event *event)
{
    if (timeline->mark_count == MP_TIMELINE_MARKS)
        mp_timeline_poll(timeline);
    /* Threads that share a stream may bring their events out of order. */
    const struct mp_mark *last = mp_timeline_last_mark(timeline);
    if (serial <= (last ? last->serial : timeline->passed)) {
        mp_event_drop(event);
        return;
    }
    if (timeline->mark_count == MP_TIMELINE_MARKS)
        mp_event_drop(timeline->marks[--timeline->mark_count].event);
    timeline->marks[timeline->mark_count++] = (struct mp_mark){serial, event};
}
