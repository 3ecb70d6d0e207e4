/* Loads a recording in one pass over its records, each in constant time, and then sorts. */
#include "report/recording_loader.h"

#include <errno.h>
#include <inttypes.h>

#define ANY_KIND UINT8_MAX

static const struct {
    bool (*load)(struct mp_loader *loader, const union mp_any_record *any);
    uint8_t last_kind;
} types[UINT8_MAX + 1] = {
    [MP_RECORD_TEXT] = {mp_load_text, ANY_KIND},
    [MP_RECORD_MODULE] = {mp_load_module, ANY_KIND},
    [MP_RECORD_STACK] = {mp_load_stack, ANY_KIND},
    [MP_RECORD_PROCESS] = {mp_load_process, MP_RECORDER_RUN},
    [MP_RECORD_DEVICE] = {mp_load_device, ANY_KIND},
    [MP_RECORD_STREAM] = {mp_load_stream, MP_STREAM_LEGACY},
    [MP_RECORD_NOTE] = {mp_load_note, MP_NOTE_GAP},
    [MP_RECORD_END] = {mp_load_end, MP_END_DURATION},
    [MP_RECORD_ALLOCATION] = {mp_load_allocation, MP_MEMORY_KINDS - 1},
    [MP_RECORD_RETAIN] = {mp_load_retain, MP_MEMORY_KINDS - 1},
    [MP_RECORD_FREE] = {mp_load_free, MP_MEMORY_KINDS - 1},
    [MP_RECORD_CONTEXT_END] = {mp_load_context_end, ANY_KIND},
    [MP_RECORD_POOL] = {mp_load_pool, MP_MEMORY_KINDS - 1},
    [MP_RECORD_USAGE] = {mp_load_usage, MP_USAGE_AFTER_CONTEXT},
    [MP_RECORD_NEIGHBOURS] = {mp_load_neighbours, MP_NEIGHBOURS_BEFORE},
    [MP_RECORD_COPY] = {mp_load_copy, MP_COPY_DOWNLOAD},
    [MP_RECORD_WAIT] = {mp_load_wait, MP_WAIT_CONTEXT},
    [MP_RECORD_EVENT] = {mp_load_wait, MP_EVENT_AWAITED},
    [MP_RECORD_LAUNCH] = {mp_load_launch, MP_LAUNCH_LOAD},
    [MP_RECORD_WORK] = {mp_load_work, MP_WORK_FILL},
    [MP_RECORD_OVERHEAD] = {mp_load_overhead, MP_OVERHEAD_TRACER},
};

static bool load_record(struct mp_loader *loader, const union mp_any_record *any)
{
    /* A later Millpond may write types that this one does not know. */
    if (!types[any->head.type].load)
        return true;
    return any->head.kind <= types[any->head.type].last_kind &&
           types[any->head.type].load(loader, any);
}

/* Returns why it stopped. */
static enum mp_records_step load_records(struct mp_loader *loader)
{
    const union mp_any_record *record = &loader->records.record;
    for (;;) {
        enum mp_records_step step = mp_records_next(&loader->records);
        if (step != MP_RECORDS_NEXT)
            return step;
        if (!load_record(loader, record))
            return mp_problem_is_set(loader->problem) ? MP_RECORDS_FAILED : MP_RECORDS_DAMAGED;
        loader->recording->record_count++;
        loader->recording->good_bytes += record->head.size;
    }
}

static bool load(struct mp_loader *loader, FILE *file)
{
    struct mp_recording *recording = loader->recording;
    if (!mp_records_open(&loader->records, file, loader->problem) ||
        !mp_loader_start_tables(loader))
        return false;
    recording->run = loader->records.run;
    recording->good_bytes = sizeof(struct mp_preamble);
    recording->ending = MP_ENDED_EARLY;

    enum mp_records_step step = load_records(loader);
    if (step == MP_RECORDS_FAILED)
        return false;
    if (!loader->has_process)
        return mp_problem_set(loader->problem, 0,
                              "the recording is %s at byte %" PRIu64 ", before it names a process",
                              step == MP_RECORDS_DAMAGED ? "damaged" : "cut off",
                              recording->good_bytes);
    /* Even after an exit, what is missing may have been frees. */
    if (step != MP_RECORDS_END)
        recording->ending = step == MP_RECORDS_CUT ? MP_ENDED_EARLY : MP_ENDED_AT_DAMAGE;
    mp_accounts_finish(&loader->accounts);
    return true;
}

bool mp_recording_read(FILE *file, struct mp_recording *recording, struct mp_block_changes *changes,
                       struct mp_problem *problem)
{
    *recording = (struct mp_recording){0};
    *problem = (struct mp_problem){0};
    struct mp_loader *loader = calloc(1, sizeof *loader);
    if (!loader)
        return mp_problem_set(problem, 0, "out of host memory");
    loader->recording = recording;
    loader->accounts.recording = recording;
    loader->changes = changes;
    loader->problem = problem;

    bool is_loaded = load(loader, file);
    free(loader->low_streams.items);
    mp_map_release(&loader->streams);
    mp_live_blocks_release(&loader->live);
    mp_accounts_release(&loader->accounts);
    free(loader);
    if (is_loaded)
        mp_recording_sort(recording);
    else
        mp_recording_release(recording);
    return is_loaded;
}

bool mp_recording_load(const char *path, struct mp_recording *recording, struct mp_problem *problem)
{
    *recording = (struct mp_recording){0};
    FILE *file = fopen(path, "rb");
    if (!file)
        return mp_problem_set(problem, 0, "cannot open: %s", strerror(errno));
    bool is_loaded = mp_recording_read(file, recording, NULL, problem);
    fclose(file);
    if (!is_loaded)
        return false;
    recording->path = strdup(path);
    if (recording->path)
        return true;
    mp_recording_release(recording);
    return mp_problem_set(problem, 0, "out of host memory");
}

void mp_recording_release(struct mp_recording *recording)
{
    for (size_t i = 0; i < recording->texts.count; i++)
        free(recording->texts.items[i]);
    for (size_t i = 0; i < MP_MOST_DEVICES; i++)
        free(recording->memory[i].timeline.items);
    free(recording->path);
    free(recording->texts.items);
    free(recording->modules.items);
    free(recording->stacks.items);
    free(recording->frames.items);
    free(recording->notes.items);
    free(recording->streams.items);
    free(recording->blocks.items);
    free(recording->calls.items);
    free(recording->work.items);
    free(recording->overheads.items);
    *recording = (struct mp_recording){0};
}
