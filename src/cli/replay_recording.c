#include "cli/replay_recording.h"

#include "report/recording_read.h"
#include "trace/reader.h"

#include <stdlib.h>

struct conversion {
    const struct mp_recording *recording;
    struct mp_reader reader;
    uint32_t device;
    /* For each of the recording's streams, its number in the trace plus 1. */
    uint32_t *streams;
    /* For each of its blocks, the step that allocated it. */
    uint32_t *allocations;
};

static struct mp_omissions choose_device(const struct mp_recording *recording)
{
    struct mp_omissions omissions = {.ends_early = recording->ending == MP_ENDED_EARLY,
                                     .is_damaged = recording->ending == MP_ENDED_AT_DAMAGE,
                                     .record_count = (uint32_t)recording->record_count};
    uint32_t counts[MP_MOST_DEVICES] = {0};
    for (size_t i = 0; i < recording->blocks.count; i++) {
        const struct mp_recorded_block *block = &recording->blocks.items[i];
        if (mp_is_device_memory(block->kind))
            counts[block->device] += block->bytes > 0;
        else
            omissions.host_or_managed++;
    }
    for (uint32_t device = 0; device < MP_MOST_DEVICES; device++) {
        omissions.on_other_devices += counts[device];
        if (counts[device] > counts[omissions.device])
            omissions.device = device;
    }
    omissions.on_other_devices -= counts[omissions.device];
    return omissions;
}

static void count_skipped_calls(const struct mp_recording *recording, struct mp_trace *trace)
{
    for (size_t i = 0; i < recording->calls.count; i++) {
        const struct mp_recorded_call *call = &recording->calls.items[i];
        trace->unknown_frees += call->type == MP_RECORD_FREE && call->object == MP_NEVER;
        trace->failed_allocations +=
            call->type == MP_RECORD_ALLOCATION && call->flags & MP_BLOCK_FAILED;
    }
}

static bool add_step(struct conversion *conversion, const struct mp_block_change *change)
{
    const struct mp_recorded_block *block = &conversion->recording->blocks.items[change->block];
    struct mp_reader *reader = &conversion->reader;
    if (!mp_is_device_memory(block->kind) || block->device != conversion->device ||
        block->bytes == 0)
        return true;
    uint32_t *stream = &conversion->streams[change->stream];
    if (*stream == 0)
        *stream = reader->trace->stream_count + 1;
    if (*stream > MP_MAX_STREAMS)
        return mp_problem_set(reader->problem, change->record,
                              "its stream is one too many: at most %d are replayed",
                              MP_MAX_STREAMS);
    if (change->is_end)
        return mp_reader_free(reader, conversion->allocations[change->block], *stream - 1,
                              change->record);
    if (block->bytes > MP_MAX_TRACE_BYTES / reader->scale)
        return mp_problem_set(reader->problem, change->record,
                              "the scale makes a block of more than 1 EiB");
    conversion->allocations[change->block] = (uint32_t)reader->trace->step_count;
    return mp_reader_allocate(reader, block->bytes * reader->scale, *stream - 1, change->record);
}

static bool add_steps(struct conversion *conversion, const struct mp_block_changes *changes)
{
    const struct mp_recording *recording = conversion->recording;
    struct mp_problem *problem = conversion->reader.problem;
    conversion->streams = calloc(recording->streams.count, sizeof(uint32_t));
    conversion->allocations = calloc(recording->blocks.count + 1, sizeof(uint32_t));
    bool is_good = conversion->streams && conversion->allocations;
    if (!is_good)
        mp_problem_set_no_memory(problem);
    for (size_t i = 0; is_good && i < changes->list.count; i++)
        is_good = add_step(conversion, &changes->list.items[i]);
    free(conversion->streams);
    free(conversion->allocations);
    if (!is_good || conversion->reader.trace->block_count > 0)
        return is_good;
    return mp_problem_set(problem, 0, "no device memory is allocated in this recording%s",
                          recording->ending == MP_ENDED_AT_DAMAGE ? " before it is damaged" : "");
}

bool mp_replay_read_recording(FILE *file, uint64_t scale, struct mp_trace *trace,
                              struct mp_omissions *omissions, struct mp_problem *problem)
{
    *trace = (struct mp_trace){.is_recording = true};
    struct mp_recording recording;
    struct mp_block_changes changes = {0};
    bool is_good = mp_recording_read(file, &recording, &changes, problem);
    if (is_good) {
        *omissions = choose_device(&recording);
        count_skipped_calls(&recording, trace);
        trace->first_unknown_free_line = changes.first_unknown_free;
        struct conversion conversion = {
            .recording = &recording,
            .reader = {.trace = trace, .problem = problem, .scale = scale},
            .device = omissions->device,
        };
        is_good = add_steps(&conversion, &changes);
        mp_recording_release(&recording);
    }
    free(changes.list.items);
    if (!is_good)
        mp_trace_release(trace);
    return is_good;
}
