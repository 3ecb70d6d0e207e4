/*
 * Writes a recording of about N events, to measure how `millpond report` scales. The `training` mix
 * is like a real job; the others each press on one part of the analysis.
 */
#include "os/size.h"
#include "support/builder.h"

#include <stdlib.h>

#define BASE_ADDRESS ((uint64_t)0x7F << 40)
#define CONTEXT_BYTES (526 * MP_MIB)
#define STACK_COUNT 500
#define KERNEL_COUNT 200
/* The tracer hands over its records in batches. */
#define BATCH 4096

struct mix {
    const char *name;
    /* Out of every 100 events. The rest are copies, event records and waits. */
    unsigned memory_share;
    unsigned kernel_share;
    uint32_t live_blocks;
    uint32_t streams;
};

static const struct mix mixes[] = {
    {"training", 20, 70, 2000, 8}, {"allocations", 100, 0, 800, 8},   {"kernels", 0, 100, 1, 8},
    {"live", 100, 0, 1000000, 8},  {"streams", 40, 50, 2000, 100000},
};

struct kernel {
    uint64_t queued;
    uint64_t start;
    uint64_t end;
    uint32_t stream;
    uint32_t name;
};

struct job {
    struct builder builder;
    const struct mix *mix;
    uint64_t random;
    uint32_t first_kernel_name;
    /* Each slot has 2 MiB of addresses, and a block or none. */
    bool *is_live;
    uint64_t live_count;
    uint64_t most_live;
    uint64_t *stream_ends;
    struct kernel batch[BATCH];
    size_t batch_count;
};

/* Marsaglia's xorshift. */
static uint32_t below(struct job *job, uint32_t bound)
{
    job->random ^= job->random << 13;
    job->random ^= job->random >> 7;
    job->random ^= job->random << 17;
    return (uint32_t)(job->random % bound);
}

static void describe_process(struct job *job)
{
    struct builder *builder = &job->builder;
    builder_device(builder, "Synthetic GPU", 4096 * MP_GIB, 0);
    builder_note(builder, MP_NOTE_TRACING, "libcupti.so");
    builder_neighbours(builder, MP_NEIGHBOURS_BEFORE, 0, 0, NULL);
    builder_usage(builder, MP_USAGE_AFTER_CONTEXT, CONTEXT_BYTES);
    for (uint32_t i = 1; i <= job->mix->streams; i++)
        builder_stream(builder, i, i == 1 ? MP_STREAM_LEGACY : MP_STREAM_NON_BLOCKING);
    for (uint64_t i = 0; i < STACK_COUNT; i++) {
        uint64_t frames[] = {BUILDER_FRAME(1, 0x2000 + 16 * i), BUILDER_FRAME(1, 0x1000)};
        builder_stack(builder, frames, 2);
    }
    job->first_kernel_name = builder->text_count + 1;
    for (int i = 0; i < KERNEL_COUNT; i++) {
        char name[32];
        snprintf(name, sizeof name, "_Z9layer_%03dPfi", i);
        builder_text(builder, name);
    }
}

/* Half of the slots are live once the job has settled. */
static void allocate_or_free(struct job *job)
{
    uint32_t slot = below(job, 2 * job->mix->live_blocks);
    uint64_t address = BASE_ADDRESS + slot * (2 * MP_MIB);
    job->builder.stack = 1 + slot % STACK_COUNT;
    job->is_live[slot] = !job->is_live[slot];
    if (!job->is_live[slot]) {
        builder_free(&job->builder, address);
        job->live_count--;
        return;
    }
    builder_allocate(&job->builder, MP_MEMORY_PLAIN, address, MP_MIB + 1 + below(job, MP_MIB));
    if (++job->live_count > job->most_live) {
        job->most_live = job->live_count;
        builder_usage(&job->builder, MP_USAGE_PLAIN, CONTEXT_BYTES + job->live_count * 2 * MP_MIB);
    }
}

static void write_batch(struct job *job)
{
    for (; job->batch_count > 0; job->batch_count--) {
        struct kernel *kernel = &job->batch[below(job, (uint32_t)job->batch_count)];
        job->builder.stream = kernel->stream;
        builder_work(&job->builder, MP_WORK_KERNEL, kernel->name, kernel->queued,
                     kernel->start - 1000, kernel->start, kernel->end);
        *kernel = job->batch[job->batch_count - 1];
    }
}

static void launch(struct job *job)
{
    struct builder *builder = &job->builder;
    uint64_t *stream_end = &job->stream_ends[builder->stream];
    builder->now += builder->call_time;
    uint64_t start = mp_max(builder->now + 5000, *stream_end + 1000);
    *stream_end = start + (below(job, 10000) == 0 ? 20000000 : 2000 + below(job, 20000));
    job->batch[job->batch_count++] =
        (struct kernel){builder->now, start, *stream_end, builder->stream,
                        job->first_kernel_name + below(job, KERNEL_COUNT)};
    if (job->batch_count == BATCH)
        write_batch(job);
}

static void copy_or_wait(struct job *job)
{
    struct builder *builder = &job->builder;
    uint32_t choice = below(job, 4);
    if (choice == 0) {
        builder_copy(builder, MP_COPY_UPLOAD, 65536, 1, 0);
    } else if (choice == 1) {
        builder->stack = 1 + below(job, STACK_COUNT);
        builder->call_time += mp_excess(job->stream_ends[builder->stream], builder->now);
        builder_wait(builder, MP_WAIT_STREAM, 0);
    } else {
        builder_event(builder, choice == 2 ? MP_EVENT_RECORDED : MP_EVENT_AWAITED,
                      1 + below(job, 64));
    }
}

static void write_events(struct job *job, uint64_t count)
{
    struct builder *builder = &job->builder;
    describe_process(job);
    while (builder->record_count + job->batch_count < count) {
        builder->stream = 1 + below(job, job->mix->streams);
        builder->thread = 100 + builder->stream % 4;
        builder->call_time = 2000 + below(job, 8000);
        builder->stack = 0;
        uint32_t choice = below(job, 100);
        if (choice < job->mix->memory_share)
            allocate_or_free(job);
        else if (choice < job->mix->memory_share + job->mix->kernel_share)
            launch(job);
        else
            copy_or_wait(job);
    }
    write_batch(job);
    builder_end(builder, MP_END_EXIT);
}

static const struct mix *find_mix(const char *name)
{
    for (size_t i = 0; i < sizeof mixes / sizeof *mixes; i++) {
        if (strcmp(name, mixes[i].name) == 0)
            return &mixes[i];
    }
    return NULL;
}

int main(int argument_count, char **arguments)
{
    static struct job job = {.random = 1};
    char *end = NULL;
    uint64_t count = argument_count >= 3 ? strtoull(arguments[2], &end, 10) : 0;
    job.mix = find_mix(argument_count == 4 ? arguments[3] : "training");
    if (count == 0 || count > UINT32_MAX || *end || !job.mix || argument_count > 4) {
        fprintf(stderr, "usage: %s FILE EVENTS [training|allocations|kernels|live|streams]\n",
                arguments[0]);
        return 2;
    }
    job.is_live = calloc(2 * (size_t)job.mix->live_blocks, sizeof *job.is_live);
    job.stream_ends = calloc(job.mix->streams + 1, sizeof *job.stream_ends);
    if (!job.is_live || !job.stream_ends) {
        perror(arguments[0]);
        return 1;
    }
    builder_open(&job.builder, (struct builder_options){.path = arguments[1],
                                                        .recorder = MP_RECORDER_EXPLAIN,
                                                        .executable = "/opt/train"});
    write_events(&job, count);
    builder_close(&job.builder);
    return 0;
}
