/* The records of the program's calls, and the tracer's records of what came of them. */
#include "report/recording_loader.h"

bool mp_loader_is_stamp(const struct mp_loader *loader, const struct mp_call_stamp *stamp)
{
    return stamp->start <= stamp->end && mp_loader_is_time(loader, stamp->end) &&
           stamp->stack < loader->recording->stacks.count && mp_loader_is_text(loader, stamp->tag);
}

struct mp_recorded_call *mp_loader_add_call(struct mp_loader *loader,
                                            const union mp_any_record *any, uint64_t object,
                                            uint32_t flags)
{
    /* Every call's record starts as a launch's does. */
    const struct mp_call_stamp *stamp = &any->launch.call;
    struct mp_recording *recording = loader->recording;
    struct mp_recorded_call call = {
        .start = mp_excess(stamp->start, loader->epoch),
        .end = mp_loader_time(loader, stamp->end),
        .object = object,
        .thread = stamp->thread,
        .stack = stamp->stack,
        .type = any->head.type,
        .kind = any->head.kind,
        .flags = (uint8_t)flags,
    };
    if (!mp_loader_find_stream(loader, stamp->stream, &call.stream) ||
        !MP_LOADER_APPEND(loader, recording->calls, call))
        return NULL;
    return &recording->calls.items[recording->calls.count - 1];
}

bool mp_load_copy(struct mp_loader *loader, const union mp_any_record *any)
{
    return mp_loader_is_stamp(loader, &any->copy.call) && any->copy.bytes <= MP_MOST_BYTES &&
           mp_loader_add_call(loader, any, any->copy.bytes, any->copy.flags);
}

bool mp_load_wait(struct mp_loader *loader, const union mp_any_record *any)
{
    return mp_loader_is_stamp(loader, &any->wait.call) &&
           mp_loader_add_call(loader, any, any->wait.object, 0);
}

bool mp_load_launch(struct mp_loader *loader, const union mp_any_record *any)
{
    return mp_loader_is_stamp(loader, &any->launch.call) && mp_loader_add_call(loader, any, 0, 0);
}

/* The tracer gives 0 for a time that it missed. That loses one record and harms no other. */
static bool is_traced_interval(const struct mp_loader *loader, uint64_t start, uint64_t end)
{
    return start != 0 && end != 0 && mp_loader_is_time(loader, mp_max(start, end));
}

/* The GPU's clock is only roughly the host's, so its times may be a little out of order. */
static struct mp_recorded_work order_times(struct mp_loader *loader,
                                           const struct mp_work_record *record)
{
    struct mp_recorded_work work = {.start = mp_loader_time(loader, record->start)};
    work.end = mp_max(work.start, mp_loader_time(loader, record->end));
    uint64_t queued = mp_excess(record->queued, loader->epoch);
    uint64_t submitted = mp_excess(record->submitted, loader->epoch);
    if (queued != 0 && submitted != 0) {
        work.submitted = mp_min(submitted, work.start);
        work.queued = mp_min(queued, work.submitted);
    }
    return work;
}

bool mp_load_work(struct mp_loader *loader, const union mp_any_record *any)
{
    const struct mp_work_record *record = &any->work;
    struct mp_recording *recording = loader->recording;
    if (record->device >= MP_MOST_DEVICES || !mp_loader_is_text(loader, record->name))
        return false;
    if (record->stream == 0 || !is_traced_interval(loader, record->start, record->end))
        return true;
    struct mp_recorded_work work = order_times(loader, record);
    work.name = record->name;
    work.kind = (enum mp_work_kind)record->head.kind;
    size_t known_count = recording->streams.count;
    if (!mp_loader_find_stream(loader, record->stream, &work.stream))
        return false;
    if (work.stream == known_count)
        recording->streams.items[work.stream].device = record->device;
    recording->devices[record->device].is_present = true;
    return MP_LOADER_APPEND(loader, recording->work, work);
}

bool mp_load_overhead(struct mp_loader *loader, const union mp_any_record *any)
{
    const struct mp_overhead_record *record = &any->overhead;
    if (!is_traced_interval(loader, record->start, record->end))
        return true;
    struct mp_recorded_overhead overhead = {
        .start = mp_excess(record->start, loader->epoch),
        .end = mp_loader_time(loader, mp_max(record->start, record->end)),
        .thread = record->thread,
        .kind = (enum mp_overhead_kind)record->head.kind,
    };
    return MP_LOADER_APPEND(loader, loader->recording->overheads, overhead);
}
