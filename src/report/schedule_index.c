/* Builds a schedule, in O(n log streams). */
#include "os/size.h"
#include "report/schedule.h"
#include "trace/array.h"
#include "trace/names.h"

static bool index_streams(struct mp_schedule *schedule)
{
    const struct mp_recording *recording = schedule->recording;
    const struct mp_recorded_work *work = recording->work.items;
    schedule->firsts = calloc(recording->streams.count + 1, sizeof *schedule->firsts);
    schedule->issued = calloc(recording->work.count + 1, sizeof *schedule->issued);
    if (!schedule->firsts || !schedule->issued)
        return false;
    size_t next = 0;
    for (size_t stream = 0; stream < recording->streams.count; stream++) {
        for (uint64_t issued = 0; next < recording->work.count && work[next].stream == stream;
             next++)
            schedule->issued[next] = issued = mp_max(issued, work[next].queued);
        schedule->firsts[stream + 1] = next;
        schedule->busy_streams[recording->streams.items[stream].device] +=
            next > schedule->firsts[stream];
    }
    return true;
}

struct cursor {
    uint64_t end;
    uint32_t index;
};

/* A binary heap of each stream's next work, with the earliest end on top. */
static void sift_down(struct cursor *heap, size_t count, size_t at)
{
    struct cursor sinking = heap[at];
    for (size_t child = 2 * at + 1; child < count; at = child, child = 2 * at + 1) {
        child += child + 1 < count && heap[child + 1].end < heap[child].end;
        if (heap[child].end >= sinking.end)
            break;
        heap[at] = heap[child];
    }
    heap[at] = sinking;
}

static bool merge_by_end(struct mp_schedule *schedule)
{
    const struct mp_recording *recording = schedule->recording;
    const struct mp_recorded_work *work = recording->work.items;
    schedule->by_end = calloc(recording->work.count + 1, sizeof *schedule->by_end);
    struct cursor *heap = calloc(recording->streams.count + 1, sizeof *heap);
    if (!schedule->by_end || !heap || recording->work.count >= UINT32_MAX) {
        free(heap);
        return false;
    }
    size_t count = 0;
    for (const size_t *first = schedule->firsts;
         first < schedule->firsts + recording->streams.count; first++) {
        if (first[0] < first[1])
            heap[count++] = (struct cursor){work[*first].end, (uint32_t)*first};
    }
    for (size_t at = count; at-- > 0;)
        sift_down(heap, count, at);
    for (size_t merged = 0; count > 0; merged++) {
        uint32_t top = schedule->by_end[merged] = heap[0].index;
        bool has_more = top + 1 < schedule->firsts[work[top].stream + 1];
        heap[0] = has_more ? (struct cursor){work[top + 1].end, top + 1} : heap[--count];
        sift_down(heap, count, 0);
    }
    free(heap);
    return true;
}

/* `latest` has, for each event, one more than the index of the call that last recorded it. */
static bool follow_event(struct mp_schedule *schedule, struct mp_names *latest, size_t index)
{
    const struct mp_recorded_call *calls = schedule->recording->calls.items;
    const struct mp_recorded_call *call = &calls[index];
    uint32_t *recorder = mp_names_at(latest, (struct mp_name){"", call->object});
    if (!recorder)
        return false;
    struct mp_point point = {0};
    if (*recorder)
        point = (struct mp_point){calls[*recorder - 1].start, calls[*recorder - 1].stream};
    if (call->type == MP_RECORD_WAIT)
        return MP_ARRAY_APPEND(schedule->awaited_events, point);
    if (call->kind == MP_EVENT_RECORDED)
        *recorder = (uint32_t)index + 1;
    struct mp_link_between link = {{call->start, call->stream}, point};
    return call->kind != MP_EVENT_AWAITED || !point.stream || point.stream == call->stream ||
           MP_ARRAY_APPEND(schedule->links, link);
}

static int compare_links(const void *a, const void *b)
{
    const struct mp_point *left = &((const struct mp_link_between *)a)->waiter;
    const struct mp_point *right = &((const struct mp_link_between *)b)->waiter;
    if (left->stream != right->stream)
        return left->stream < right->stream ? -1 : 1;
    return (left->time > right->time) - (left->time < right->time);
}

static bool follow_events(struct mp_schedule *schedule)
{
    const struct mp_recording *recording = schedule->recording;
    struct mp_names latest = {0};
    bool has_memory = recording->calls.count < UINT32_MAX;
    for (size_t i = 0; i < recording->calls.count && has_memory; i++) {
        const struct mp_recorded_call *call = &recording->calls.items[i];
        if (call->type == MP_RECORD_EVENT ||
            (call->type == MP_RECORD_WAIT && call->kind == MP_WAIT_EVENT))
            has_memory = follow_event(schedule, &latest, i);
    }
    mp_names_release(&latest);
    if (schedule->links.count > 0)
        qsort(schedule->links.items, schedule->links.count, sizeof *schedule->links.items,
              compare_links);
    return has_memory;
}

static bool list_loads(struct mp_schedule *schedule)
{
    const struct mp_recording *recording = schedule->recording;
    bool has_memory = true;
    for (size_t i = 0; i < recording->overheads.count && has_memory; i++) {
        if (recording->overheads.items[i].kind == MP_OVERHEAD_LOADING)
            has_memory = MP_ARRAY_APPEND(schedule->loads, recording->overheads.items[i].start);
    }
    for (size_t i = 0; i < recording->calls.count && has_memory; i++) {
        const struct mp_recorded_call *call = &recording->calls.items[i];
        if (call->type == MP_RECORD_LAUNCH && call->kind == MP_LAUNCH_LOAD)
            has_memory = MP_ARRAY_APPEND(schedule->loads, call->start);
    }
    mp_sort_numbers(schedule->loads.items, schedule->loads.count);
    return has_memory;
}

bool mp_schedule_make(struct mp_schedule *schedule, const struct mp_recording *recording)
{
    *schedule = (struct mp_schedule){.recording = recording};
    return index_streams(schedule) && merge_by_end(schedule) && follow_events(schedule) &&
           list_loads(schedule);
}

void mp_schedule_release(struct mp_schedule *schedule)
{
    free(schedule->firsts);
    free(schedule->issued);
    free(schedule->by_end);
    free(schedule->loads.items);
    free(schedule->links.items);
    free(schedule->awaited_events.items);
}
