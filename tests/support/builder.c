#include "support/builder.h"

#include <stdlib.h>
#include <unistd.h>

/* Noon on 1 January 2025. */
#define CALENDAR_TIME UINT64_C(1735732800000000000)

/* Room for a record whose length varies. */
struct long_record {
    struct mp_record head;
    char body[MP_LARGEST_RECORD - sizeof(struct mp_record)];
};

static void require(const struct builder *builder, bool is_done)
{
    if (is_done)
        return;
    perror(builder->path);
    abort();
}

static uint64_t file_time(const struct builder *builder)
{
    return BUILDER_EPOCH + builder->now;
}

static void create_file(struct builder *builder, const char *path)
{
    if (path) {
        snprintf(builder->path, sizeof builder->path, "%s", path);
        builder->file = fopen(path, "wb");
    } else {
        const char *folder = getenv("TMPDIR");
        snprintf(builder->path, sizeof builder->path, "%s/millpond-XXXXXX" MP_RECORDING_SUFFIX,
                 folder && *folder ? folder : "/tmp");
        builder->file = fdopen(mkstemps(builder->path, sizeof MP_RECORDING_SUFFIX - 1), "wb");
    }
    require(builder, builder->file != NULL);
}

void builder_open(struct builder *builder, struct builder_options options)
{
    *builder = (struct builder){.call_time = 1000, .thread = 1, .context = 1};
    create_file(builder, options.path);
    struct mp_preamble preamble = {.version = MP_RECORDING_VERSION, .run = options.run};
    memcpy(preamble.magic, MP_RECORDING_MAGIC, sizeof preamble.magic);
    require(builder, fwrite(&preamble, sizeof preamble, 1, builder->file) == 1);

    struct mp_process_record record = {
        .time = BUILDER_EPOCH,
        .calendar_time = CALENDAR_TIME,
        .pid = options.pid ? options.pid : 1234,
        .rank = options.has_rank ? options.rank : -1,
        .flags = options.flags,
    };
    record.host = builder_text(builder, options.host ? options.host : "host");
    record.command = builder_text(builder, options.command ? options.command : "program");
    if (options.executable)
        record.executable = builder_module(builder, options.executable, options.build_id);
    builder_record(builder, MP_RECORD_PROCESS, options.recorder, &record, sizeof record);
}

const char *builder_close(struct builder *builder)
{
    if (builder->file)
        require(builder, fclose(builder->file) == 0);
    builder->file = NULL;
    return builder->path;
}

void builder_remove(struct builder *builder)
{
    unlink(builder_close(builder));
}

void builder_record(struct builder *builder, unsigned type, unsigned kind, void *record,
                    size_t size)
{
    struct mp_record *head = record;
    *head = (struct mp_record){(uint16_t)size, (uint8_t)type, (uint8_t)kind, 0};
    head->checksum = mp_record_checksum(record, size);
    require(builder, fwrite(record, size, 1, builder->file) == 1);
    builder->record_count++;
}

struct mp_call_stamp builder_stamp(struct builder *builder)
{
    uint64_t start = file_time(builder);
    builder->now += builder->call_time;
    return (struct mp_call_stamp){.start = start,
                                  .end = file_time(builder),
                                  .thread = builder->thread,
                                  .stack = builder->stack,
                                  .stream = builder->stream,
                                  .tag = builder->tag};
}

uint32_t builder_text(struct builder *builder, const char *text)
{
    if (!text)
        return 0;
    struct long_record record = {0};
    size_t length = strnlen(text, sizeof record.body - 1);
    memcpy(record.body, text, length);
    builder_record(builder, MP_RECORD_TEXT, 0, &record, sizeof record.head + length / 8 * 8 + 8);
    return ++builder->text_count;
}

uint32_t builder_module(struct builder *builder, const char *path, const char *build_id)
{
    struct mp_module_record record = {.path = builder_text(builder, path)};
    record.build_id = builder_text(builder, build_id);
    builder_record(builder, MP_RECORD_MODULE, 0, &record, sizeof record);
    return ++builder->module_count;
}

uint32_t builder_stack(struct builder *builder, const uint64_t *frames, size_t count)
{
    struct long_record record;
    size_t bytes = count * sizeof *frames;
    require(builder, bytes <= sizeof record.body);
    if (count > 0)
        memcpy(record.body, frames, bytes);
    builder_record(builder, MP_RECORD_STACK, 0, &record, sizeof record.head + bytes);
    return ++builder->stack_count;
}

uint32_t builder_stream(struct builder *builder, uint32_t number, enum mp_stream_record_kind kind)
{
    struct mp_stream_record record = {.stream = number,
                                      .context = builder->context,
                                      .device = builder->device,
                                      .priority = builder->priority};
    builder_record(builder, MP_RECORD_STREAM, kind, &record, sizeof record);
    return number;
}

void builder_device(struct builder *builder, const char *name, uint64_t total_bytes, uint32_t flags)
{
    struct mp_device_record record = {.total_bytes = total_bytes,
                                      .device = builder->device,
                                      .name = builder_text(builder, name),
                                      .flags = flags,
                                      .driver_version = 13000};
    builder_record(builder, MP_RECORD_DEVICE, 0, &record, sizeof record);
}

void builder_note(struct builder *builder, enum mp_note_kind kind, const char *text)
{
    struct mp_note_record record = {.text = builder_text(builder, text)};
    builder_record(builder, MP_RECORD_NOTE, kind, &record, sizeof record);
}

void builder_end(struct builder *builder, enum mp_end_kind kind)
{
    struct mp_end_record record = {.time = file_time(builder)};
    builder_record(builder, MP_RECORD_END, kind, &record, sizeof record);
}

void builder_allocate(struct builder *builder, enum mp_memory_kind kind, uint64_t address,
                      uint64_t bytes)
{
    builder_allocate_padded(builder, kind, address, bytes, bytes);
}

void builder_allocate_padded(struct builder *builder, enum mp_memory_kind kind, uint64_t address,
                             uint64_t bytes, uint64_t size)
{
    struct mp_allocation_record record = {.call = builder_stamp(builder),
                                          .address = address,
                                          .bytes = bytes,
                                          .size = size,
                                          .context = builder->context,
                                          .device = (uint16_t)builder->device,
                                          .flags = builder->block_flags};
    builder_record(builder, MP_RECORD_ALLOCATION, kind, &record, sizeof record);
}

static void change_owners(struct builder *builder, enum mp_record_type type, uint64_t address)
{
    struct mp_free_record record = {.call = builder_stamp(builder),
                                    .address = address,
                                    .flags = builder->block_flags & MP_BLOCK_BACKING};
    builder_record(builder, type, 0, &record, sizeof record);
}

void builder_retain(struct builder *builder, uint64_t address)
{
    change_owners(builder, MP_RECORD_RETAIN, address);
}

void builder_free(struct builder *builder, uint64_t address)
{
    change_owners(builder, MP_RECORD_FREE, address);
}

void builder_context_end(struct builder *builder)
{
    struct mp_context_end_record record = {
        .time = file_time(builder), .context = builder->context, .device = builder->device};
    builder_record(builder, MP_RECORD_CONTEXT_END, 0, &record, sizeof record);
}

void builder_pool(struct builder *builder, enum mp_memory_kind kind, uint64_t pool,
                  uint64_t held_bytes, uint64_t pending_bytes)
{
    struct mp_pool_record record = {.time = file_time(builder),
                                    .pool = pool,
                                    .held_bytes = held_bytes,
                                    .pending_bytes = pending_bytes,
                                    .device = builder->device};
    builder_record(builder, MP_RECORD_POOL, kind, &record, sizeof record);
}

void builder_usage(struct builder *builder, enum mp_usage_kind kind, uint64_t used_bytes)
{
    struct mp_usage_record record = {.time = file_time(builder),
                                     .used_bytes = used_bytes,
                                     .device = builder->device,
                                     .is_blurred = builder->is_blurred};
    builder_record(builder, MP_RECORD_USAGE, kind, &record, sizeof record);
}

void builder_neighbours(struct builder *builder, enum mp_neighbours_kind kind, uint64_t bytes,
                        uint32_t pid, const char *name)
{
    struct mp_neighbours_record record = {.time = file_time(builder),
                                          .bytes = bytes,
                                          .device = builder->device,
                                          .count = bytes > 0,
                                          .pid = pid,
                                          .name = builder_text(builder, name)};
    builder_record(builder, MP_RECORD_NEIGHBOURS, kind, &record, sizeof record);
}

void builder_copy(struct builder *builder, enum mp_copy_kind kind, uint64_t bytes, uint32_t rows,
                  uint32_t flags)
{
    struct mp_copy_record record = {
        .call = builder_stamp(builder), .bytes = bytes, .rows = rows, .flags = flags};
    builder_record(builder, MP_RECORD_COPY, kind, &record, sizeof record);
}

void builder_wait(struct builder *builder, enum mp_wait_kind kind, uint64_t object)
{
    struct mp_wait_record record = {.call = builder_stamp(builder), .object = object};
    builder_record(builder, MP_RECORD_WAIT, kind, &record, sizeof record);
}

void builder_event(struct builder *builder, enum mp_event_kind kind, uint64_t event)
{
    struct mp_wait_record record = {.call = builder_stamp(builder), .object = event};
    builder_record(builder, MP_RECORD_EVENT, kind, &record, sizeof record);
}

void builder_launch(struct builder *builder, enum mp_launch_kind kind)
{
    struct mp_launch_record record = {.call = builder_stamp(builder)};
    builder_record(builder, MP_RECORD_LAUNCH, kind, &record, sizeof record);
}

static uint64_t if_known(uint64_t time)
{
    return time ? BUILDER_EPOCH + time : 0;
}

void builder_work(struct builder *builder, enum mp_work_kind kind, uint32_t name, uint64_t queued,
                  uint64_t submitted, uint64_t start, uint64_t end)
{
    struct mp_work_record record = {.queued = if_known(queued),
                                    .submitted = if_known(submitted),
                                    .start = if_known(start),
                                    .end = if_known(end),
                                    .stream = builder->stream,
                                    .name = name,
                                    .device = builder->device};
    builder_record(builder, MP_RECORD_WORK, kind, &record, sizeof record);
}

void builder_overhead(struct builder *builder, enum mp_overhead_kind kind, uint64_t start,
                      uint64_t end)
{
    struct mp_overhead_record record = {
        .start = BUILDER_EPOCH + start, .end = BUILDER_EPOCH + end, .thread = builder->thread};
    builder_record(builder, MP_RECORD_OVERHEAD, kind, &record, sizeof record);
}
