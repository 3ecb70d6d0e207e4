#include "report/memory_timeline.h"

#include <stdlib.h>

bool mp_timeline_is_higher(const struct mp_timeline *timeline, const struct mp_balance *a,
                           const struct mp_balance *b)
{
    int64_t excess = mp_balance_taken(a) - mp_balance_taken(b);
    if (!timeline->ignores_context)
        excess += a->rows[MP_ROW_CONTEXT] - b->rows[MP_ROW_CONTEXT];
    return excess != 0 ? excess > 0 : a->rows[MP_ROW_REQUESTED] > b->rows[MP_ROW_REQUESTED];
}

/* Of equals, the later has the newer reading and the earlier the time at which it was reached. */
static void keep_higher(const struct mp_timeline *timeline, struct mp_balance *point,
                        const struct mp_balance *later)
{
    if (mp_timeline_is_higher(timeline, later, point))
        *point = *later;
    else if (!mp_timeline_is_higher(timeline, point, later))
        memcpy(point->rows, later->rows, sizeof point->rows);
}

static void double_stretches(struct mp_timeline *timeline)
{
    for (size_t i = 0; i < timeline->count; i++) {
        if (i % 2 == 0)
            timeline->points[i / 2] = timeline->points[i];
        else
            keep_higher(timeline, &timeline->points[i / 2], &timeline->points[i]);
    }
    timeline->count = (timeline->count + 1) / 2;
    timeline->shift++;
}

/* Each stretch starts with the balance that the one before it ended with. */
static void extend(struct mp_timeline *timeline, uint64_t time)
{
    while (time >> timeline->shift >= MP_TIMELINE_POINTS)
        double_stretches(timeline);
    for (; timeline->count <= time >> timeline->shift; timeline->count++) {
        timeline->points[timeline->count] = timeline->latest;
        timeline->points[timeline->count].time = (uint64_t)timeline->count << timeline->shift;
    }
}

bool mp_timeline_add(struct mp_timeline *timeline, const struct mp_balance *balance)
{
    if (!timeline->points)
        timeline->points = calloc(MP_TIMELINE_POINTS, sizeof *timeline->points);
    if (!timeline->points)
        return false;
    extend(timeline, balance->time);
    keep_higher(timeline, &timeline->points[timeline->count - 1], balance);
    timeline->latest = *balance;
    return true;
}

void mp_timeline_finish(struct mp_timeline *timeline, uint64_t end, struct mp_device_memory *memory)
{
    struct mp_balance *points = timeline->points;
    if (!points)
        return;
    extend(timeline, end);
    size_t count = 1;
    for (size_t i = 1; i < timeline->count; i++) {
        if (memcmp(points[i].rows, points[count - 1].rows, sizeof points->rows) != 0)
            points[count++] = points[i];
    }
    memory->timeline.items = points;
    memory->timeline.count = count;
    memory->timeline.capacity = MP_TIMELINE_POINTS;
    timeline->points = NULL;
}
