/* Each question takes O(log n), since it looks at a bounded number of candidates. */
#include "report/schedule.h"

#include "os/size.h"

/* The GPU's clock is fitted to the host's, and is this far off at most. */
#define CLOCK_SLACK 20000

/* What lets a kernel go has ended just before it, so few need be seen. */
#define MOST_CANDIDATES 64
#define MOST_LINKS 16

static const struct mp_recorded_work *work_at(const struct mp_schedule *schedule, size_t index)
{
    return &schedule->recording->work.items[index];
}

static size_t index_of(const struct mp_schedule *schedule, const struct mp_recorded_work *work)
{
    return (size_t)(work - schedule->recording->work.items);
}

const struct mp_recorded_work *mp_last_work(const struct mp_schedule *schedule,
                                            struct mp_point point, uint64_t deadline)
{
    size_t low = schedule->firsts[point.stream];
    size_t high = schedule->firsts[point.stream + 1];
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        const struct mp_recorded_work *work = work_at(schedule, middle);
        if (schedule->issued[middle] <= point.time && work->start < deadline &&
            mp_excess(work->end, CLOCK_SLACK) <= deadline)
            low = middle + 1;
        else
            high = middle;
    }
    return low > schedule->firsts[point.stream] ? work_at(schedule, low - 1) : NULL;
}

size_t mp_first_ending_after(const struct mp_schedule *schedule, uint64_t time)
{
    size_t low = 0;
    size_t high = schedule->recording->work.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (work_at(schedule, schedule->by_end[middle])->end <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool mp_has_load_between(const struct mp_schedule *schedule, const struct mp_recorded_work *earlier,
                         const struct mp_recorded_work *later)
{
    uint64_t since = earlier->queued ? earlier->queued : earlier->start;
    size_t low = 0;
    size_t high = schedule->loads.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (schedule->loads.items[middle] <= since)
            low = middle + 1;
        else
            high = middle;
    }
    return low < schedule->loads.count && schedule->loads.items[low] <= later->queued;
}

/* The first link after a point, in their order. */
static size_t first_link_after(const struct mp_schedule *schedule, struct mp_point point)
{
    size_t low = 0;
    size_t high = schedule->links.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        const struct mp_point *waiter = &schedule->links.items[middle].waiter;
        if (waiter->stream != point.stream ? waiter->stream < point.stream
                                           : waiter->time <= point.time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void consider(struct mp_dependency *latest, const struct mp_recorded_work *work,
                     enum mp_cause cause)
{
    if (work && (!latest->work || work->end > latest->work->end))
        *latest = (struct mp_dependency){work, cause};
}

/*
 * The events that a stream was told to wait for between `since` and a point. An event may itself
 * stand behind such a wait and no work, so the points that are found are searched in turn.
 */
static void consider_events(const struct mp_schedule *schedule, struct mp_point point,
                            uint64_t since, uint64_t deadline, struct mp_dependency *latest)
{
    struct {
        struct mp_point point;
        uint64_t since;
    } searches[MOST_LINKS + 1] = {{point, since}};
    for (size_t next = 0, count = 1; next < count; next++) {
        point = searches[next].point;
        for (size_t i = first_link_after(schedule, point); i-- > 0 && count <= MOST_LINKS;) {
            const struct mp_link_between *link = &schedule->links.items[i];
            if (link->waiter.stream != point.stream || link->waiter.time < searches[next].since)
                break;
            const struct mp_recorded_work *work = mp_last_work(schedule, link->awaited, deadline);
            consider(latest, work, MP_CAUSE_EVENT);
            searches[count].point = link->awaited;
            searches[count++].since = work ? schedule->issued[index_of(schedule, work)] : 0;
        }
    }
}

typedef bool (*stream_test)(const struct mp_recorded_stream *stream,
                            const struct mp_recorded_stream *asker);

static bool is_in_context(const struct mp_recorded_stream *stream,
                          const struct mp_recorded_stream *asker)
{
    return !asker->context || !stream->context || stream->context == asker->context;
}

static bool is_on_device(const struct mp_recorded_stream *stream,
                         const struct mp_recorded_stream *asker)
{
    return stream->device == asker->device;
}

static bool is_tied_by_legacy(const struct mp_recorded_stream *stream,
                              const struct mp_recorded_stream *asker)
{
    return stream->context == asker->context && stream->kind != MP_STREAM_NON_BLOCKING &&
           (stream->kind == MP_STREAM_LEGACY) != (asker->kind == MP_STREAM_LEGACY);
}

static const struct mp_recorded_work *last_among(const struct mp_schedule *schedule,
                                                 stream_test test,
                                                 const struct mp_recorded_stream *asker,
                                                 uint64_t time, uint64_t deadline)
{
    size_t end = mp_first_ending_after(schedule, deadline + CLOCK_SLACK);
    for (size_t place = end; place-- > mp_excess(end, MOST_CANDIDATES);) {
        size_t index = schedule->by_end[place];
        const struct mp_recorded_work *work = work_at(schedule, index);
        if (schedule->issued[index] <= time && work->start < deadline &&
            test(&schedule->recording->streams.items[work->stream], asker))
            return work;
    }
    return NULL;
}

const struct mp_recorded_work *mp_last_in_context(const struct mp_schedule *schedule,
                                                  uint32_t context, uint64_t time,
                                                  uint64_t deadline)
{
    struct mp_recorded_stream asker = {.context = context};
    return last_among(schedule, is_in_context, &asker, time, deadline);
}

const struct mp_recorded_work *mp_last_on_device(const struct mp_schedule *schedule,
                                                 uint32_t device, uint64_t time, uint64_t deadline)
{
    struct mp_recorded_stream asker = {.device = device};
    return last_among(schedule, is_on_device, &asker, time, deadline);
}

static struct mp_dependency latest_of(const struct mp_schedule *schedule,
                                      const struct mp_recorded_work *predecessor,
                                      struct mp_point point, uint64_t deadline)
{
    struct mp_dependency latest = {predecessor, MP_CAUSE_OWN_STREAM};
    uint64_t since = predecessor ? schedule->issued[index_of(schedule, predecessor)] : 0;
    consider_events(schedule, point, since, deadline, &latest);
    const struct mp_recorded_stream *stream = &schedule->recording->streams.items[point.stream];
    if (stream->context && stream->kind != MP_STREAM_NON_BLOCKING)
        consider(&latest, last_among(schedule, is_tied_by_legacy, stream, point.time, deadline),
                 MP_CAUSE_LEGACY_STREAM);
    return latest;
}

struct mp_dependency mp_point_waits_for(const struct mp_schedule *schedule, struct mp_point point,
                                        uint64_t deadline)
{
    return latest_of(schedule, mp_last_work(schedule, point, deadline), point, deadline);
}

struct mp_dependency mp_work_waits_for(const struct mp_schedule *schedule,
                                       const struct mp_recorded_work *work)
{
    bool is_first = index_of(schedule, work) == schedule->firsts[work->stream];
    const struct mp_recorded_work *predecessor = is_first ? NULL : work - 1;
    /* Nothing else can have held up work that follows its predecessor at once. */
    if (predecessor && mp_excess(work->start, predecessor->end) <= CLOCK_SLACK)
        return (struct mp_dependency){predecessor, MP_CAUSE_OWN_STREAM};
    struct mp_point point = {work->queued ? work->queued : work->start, work->stream};
    return latest_of(schedule, predecessor, point, work->start);
}

struct mp_dependency mp_copy_waits_for(const struct mp_schedule *schedule,
                                       const struct mp_recorded_call *copy)
{
    struct mp_point point = {copy->start, copy->stream};
    const struct mp_recorded_work *last = mp_last_work(schedule, point, copy->end);
    /* Copies have no time of queueing, so the call's own come out as earlier work. */
    uint64_t deadline = copy->end;
    for (int i = 0;
         last && last->kind == MP_WORK_COPY && last->start >= copy->start && i < MOST_CANDIDATES;
         i++) {
        deadline = last->start;
        last = index_of(schedule, last) > schedule->firsts[last->stream] ? last - 1 : NULL;
    }
    struct mp_dependency latest = latest_of(schedule, last, point, deadline);
    return latest.work && latest.work->end > copy->start ? latest : (struct mp_dependency){0};
}
