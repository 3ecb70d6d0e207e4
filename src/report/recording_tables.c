/* The records that describe the process, and those that later ones refer to by number. */
#include "report/recording_loader.h"

#define LOW_STREAM_SPREAD 8

static bool add_text(struct mp_loader *loader, const char *text)
{
    char *copy = strdup(text);
    if (mp_loader_fits(loader, copy != NULL) &&
        MP_LOADER_APPEND(loader, loader->recording->texts, copy))
        return true;
    free(copy);
    return false;
}

bool mp_loader_start_tables(struct mp_loader *loader)
{
    struct mp_recording *recording = loader->recording;
    for (size_t i = 0; i < MP_MOST_DEVICES; i++)
        recording->devices[i] = (struct mp_recorded_device){.name = "", .neighbour_name = ""};
    struct mp_module module = {"", ""};
    struct mp_stack stack = {0};
    struct mp_recorded_stream stream = {0};
    /* Even an empty stack's frames have an address. */
    return mp_loader_fits(loader, MP_ARRAY_RESERVE(recording->frames, 1)) && add_text(loader, "") &&
           MP_LOADER_APPEND(loader, recording->modules, module) &&
           MP_LOADER_APPEND(loader, recording->stacks, stack) &&
           MP_LOADER_APPEND(loader, recording->streams, stream);
}

bool mp_load_text(struct mp_loader *loader, const union mp_any_record *any)
{
    return add_text(loader, (const char *)any + sizeof any->head);
}

bool mp_load_module(struct mp_loader *loader, const union mp_any_record *any)
{
    const struct mp_module_record *record = &any->module;
    if (!mp_loader_is_text(loader, record->path) || !mp_loader_is_text(loader, record->build_id))
        return false;
    char **texts = loader->recording->texts.items;
    struct mp_module module = {texts[record->path], texts[record->build_id]};
    return MP_LOADER_APPEND(loader, loader->recording->modules, module);
}

bool mp_load_stack(struct mp_loader *loader, const union mp_any_record *any)
{
    struct mp_recording *recording = loader->recording;
    const uint64_t *frames = any->words + 1;
    struct mp_stack stack = {.first = recording->frames.count};
    stack.count = (uint32_t)mp_min(any->head.size / sizeof *frames - 1, MP_MOST_FRAMES);
    for (size_t i = 0; i < stack.count; i++) {
        if (frames[i] >> MP_FRAME_ADDRESS_BITS >= recording->modules.count)
            return false;
    }
    for (size_t i = 0; i < stack.count; i++) {
        if (!MP_LOADER_APPEND(loader, recording->frames, frames[i]))
            return false;
    }
    return MP_LOADER_APPEND(loader, recording->stacks, stack);
}

bool mp_load_process(struct mp_loader *loader, const union mp_any_record *any)
{
    const struct mp_process_record *record = &any->process;
    struct mp_recording *recording = loader->recording;
    if (loader->has_process || !mp_loader_is_text(loader, record->host) ||
        !mp_loader_is_text(loader, record->command) ||
        record->executable >= recording->modules.count)
        return false;
    loader->has_process = true;
    loader->epoch = record->time;
    recording->recorder = (enum mp_recorder)record->head.kind;
    recording->flags = record->flags;
    recording->pid = record->pid;
    recording->rank = record->rank;
    recording->host = recording->texts.items[record->host];
    recording->command = recording->texts.items[record->command];
    recording->executable = record->executable;
    recording->calendar_time = record->calendar_time;
    return true;
}

bool mp_load_device(struct mp_loader *loader, const union mp_any_record *any)
{
    const struct mp_device_record *record = &any->device;
    if (record->device >= MP_MOST_DEVICES || record->total_bytes > MP_MOST_BYTES ||
        !mp_loader_is_text(loader, record->name))
        return false;
    struct mp_recorded_device *device = &loader->recording->devices[record->device];
    device->is_present = true;
    device->name = loader->recording->texts.items[record->name];
    device->total_bytes = record->total_bytes;
    device->flags = record->flags;
    return true;
}

/* CUDA counts its streams up, so their numbers are seldom far above their count. */
static bool remember_if_low(struct mp_loader *loader, uint32_t number, uint32_t index)
{
    if (number / LOW_STREAM_SPREAD > loader->recording->streams.count)
        return true;
    while (loader->low_streams.count <= number) {
        if (!MP_LOADER_APPEND(loader, loader->low_streams, 0))
            return false;
    }
    loader->low_streams.items[number] = index;
    return true;
}

bool mp_loader_find_stream(struct mp_loader *loader, uint32_t number, uint32_t *index)
{
    *index = number < loader->low_streams.count ? loader->low_streams.items[number] : 0;
    if (*index != 0 || number == 0)
        return true;
    *index = (uint32_t)mp_map_get(&loader->streams, number);
    if (*index != 0)
        return remember_if_low(loader, number, *index);
    *index = (uint32_t)loader->recording->streams.count;
    struct mp_recorded_stream stream = {.number = number};
    return MP_LOADER_APPEND(loader, loader->recording->streams, stream) &&
           mp_loader_fits(loader, mp_map_set(&loader->streams, number, *index));
}

bool mp_load_stream(struct mp_loader *loader, const union mp_any_record *any)
{
    const struct mp_stream_record *record = &any->stream;
    uint32_t index = 0;
    if (record->stream == 0 || record->device >= MP_MOST_DEVICES ||
        !mp_loader_find_stream(loader, record->stream, &index))
        return false;
    loader->recording->streams.items[index] = (struct mp_recorded_stream){
        .number = record->stream,
        .context = record->context,
        .device = record->device,
        .priority = record->priority,
        .kind = (enum mp_stream_record_kind)record->head.kind,
    };
    return mp_loader_fits(
        loader, mp_accounts_see_context(&loader->accounts, record->device, record->context));
}

bool mp_load_note(struct mp_loader *loader, const union mp_any_record *any)
{
    if (!mp_loader_is_text(loader, any->note.text))
        return false;
    if (any->head.kind != MP_NOTE_TRACING)
        return MP_LOADER_APPEND(loader, loader->recording->notes, any->note);
    loader->recording->has_tracing = true;
    return true;
}

bool mp_load_end(struct mp_loader *loader, const union mp_any_record *any)
{
    if (!mp_loader_is_time(loader, any->end.time))
        return false;
    mp_loader_time(loader, any->end.time);
    loader->recording->ending =
        any->head.kind == MP_END_EXIT ? MP_ENDED_AT_EXIT : MP_ENDED_BY_DURATION;
    return true;
}
