/*
 * Writes synthetic recordings. Times count from the process's record, as a loaded recording's do.
 * The builder's fields say who makes the next calls, and when; set them freely between calls:
 *
 *     struct builder builder;
 *     builder_open(&builder, (struct builder_options){.recorder = MP_RECORDER_EXPLAIN});
 *     builder.stream = builder_stream(&builder, 7, MP_STREAM_NON_BLOCKING);
 *     builder_allocate(&builder, MP_MEMORY_PLAIN, 0x200000, 4000);
 *     builder.call_time = 20000000;
 *     builder_free(&builder, 0x200000);
 *     builder_end(&builder, MP_END_EXIT);
 *     mp_recording_load(builder_close(&builder), &recording, &problem);
 *     builder_remove(&builder);
 *
 * A failure to write ends the program.
 */
#ifndef MILLPOND_TESTS_BUILDER_H
#define MILLPOND_TESTS_BUILDER_H

#include "trace/format.h"

#include <stdbool.h>
#include <stdio.h>

/* What the file's clock shows at time 0. */
#define BUILDER_EPOCH UINT64_C(5000000000000)
#define BUILDER_FRAME(module, address) ((uint64_t)(module) << MP_FRAME_ADDRESS_BITS | (address))

/* Zero is the default for each. */
struct builder_options {
    /* A new temporary file. */
    const char *path;
    enum mp_recorder recorder;
    uint64_t run;
    uint32_t flags;
    /* 1234, "host" and "program". */
    uint32_t pid;
    const char *host;
    const char *command;
    /* The path of module 1. Without it there is no module yet. */
    const char *executable;
    const char *build_id;
    bool has_rank;
    int32_t rank;
};

struct builder {
    /* A call starts now and takes `call_time`, at first 1,000 ns. Other records take no time. */
    uint64_t now;
    uint64_t call_time;
    /* The thread and the context start as 1, and the rest as 0. */
    uint32_t thread;
    uint32_t context;
    uint32_t device;
    uint32_t stream;
    uint32_t stack;
    uint32_t tag;
    /* MP_BLOCK_*, for allocations and frees. */
    uint16_t block_flags;
    /* For stream records and usage records. */
    int32_t priority;
    bool is_blurred;

    char path[4096];
    FILE *file;
    uint64_t record_count;
    uint32_t text_count;
    uint32_t module_count;
    uint32_t stack_count;
};

/* Writes the preamble and the process's record. */
void builder_open(struct builder *builder, struct builder_options options);
/* Returns the file's path. */
const char *builder_close(struct builder *builder);
void builder_remove(struct builder *builder);

/* Any record at all, whose head this fills in. Its times are the file's: add BUILDER_EPOCH. */
void builder_record(struct builder *builder, unsigned type, unsigned kind, void *record,
                    size_t size);
/* The stamp of a call made now, which moves the clock on. */
struct mp_call_stamp builder_stamp(struct builder *builder);

/* Each returns the number by which later records name it. A NULL text is number 0. */
uint32_t builder_text(struct builder *builder, const char *text);
uint32_t builder_module(struct builder *builder, const char *path, const char *build_id);
uint32_t builder_stack(struct builder *builder, const uint64_t *frames, size_t count);
uint32_t builder_stream(struct builder *builder, uint32_t number, enum mp_stream_record_kind kind);

void builder_device(struct builder *builder, const char *name, uint64_t total_bytes,
                    uint32_t flags);
void builder_note(struct builder *builder, enum mp_note_kind kind, const char *text);
void builder_end(struct builder *builder, enum mp_end_kind kind);

void builder_allocate(struct builder *builder, enum mp_memory_kind kind, uint64_t address,
                      uint64_t bytes);
/* For a block whose size, with a pitch's padding, is more than was asked for. */
void builder_allocate_padded(struct builder *builder, enum mp_memory_kind kind, uint64_t address,
                             uint64_t bytes, uint64_t size);
void builder_retain(struct builder *builder, uint64_t address);
void builder_free(struct builder *builder, uint64_t address);
void builder_context_end(struct builder *builder);
void builder_pool(struct builder *builder, enum mp_memory_kind kind, uint64_t pool,
                  uint64_t held_bytes, uint64_t pending_bytes);
void builder_usage(struct builder *builder, enum mp_usage_kind kind, uint64_t used_bytes);
/* One other process, or none if `bytes` is 0. */
void builder_neighbours(struct builder *builder, enum mp_neighbours_kind kind, uint64_t bytes,
                        uint32_t pid, const char *name);

void builder_copy(struct builder *builder, enum mp_copy_kind kind, uint64_t bytes, uint32_t rows,
                  uint32_t flags);
void builder_wait(struct builder *builder, enum mp_wait_kind kind, uint64_t object);
void builder_event(struct builder *builder, enum mp_event_kind kind, uint64_t event);
void builder_launch(struct builder *builder, enum mp_launch_kind kind);

/* These two have times of their own, and leave the clock alone. In work, 0 stays "unknown". */
void builder_work(struct builder *builder, enum mp_work_kind kind, uint32_t name, uint64_t queued,
                  uint64_t submitted, uint64_t start, uint64_t end);
void builder_overhead(struct builder *builder, enum mp_overhead_kind kind, uint64_t start,
                      uint64_t end);

#endif
