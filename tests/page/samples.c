#include "page/samples.h"

#include "os/size.h"
#include "support/builder.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

#define MILLISECOND UINT64_C(1000000)
#define BASE UINT64_C(0x7f0000000000)
#define CONTEXT_BYTES (400 * MP_MIB)
#define LEGACY_STREAM 7
#define BLOCKING_STREAM 13

static const char *name_or(const struct sample *sample, const char *plain)
{
    return sample->name ? sample->name : plain;
}

static void call_from(struct builder *builder, uint64_t address)
{
    const uint64_t frames[] = {BUILDER_FRAME(1, address), BUILDER_FRAME(1, 0x9000)};
    builder->stack = builder_stack(builder, frames, 2);
}

static void write_peak(struct builder *builder, const struct sample *sample, uint64_t lasting_bytes)
{
    call_from(builder, 0x1000);
    builder->tag = builder_text(builder, name_or(sample, "weights"));
    builder_allocate(builder, MP_MEMORY_PLAIN, BASE, lasting_bytes);
    builder->tag = 0;

    builder->now = 100 * MILLISECOND;
    call_from(builder, 0x3000);
    for (uint64_t i = 0; i < sample->live_blocks; i++)
        builder_allocate(builder, MP_MEMORY_PLAIN, BASE + 128 * MP_GIB + i * 4096, 4096);
    call_from(builder, 0x2000);
    for (uint64_t i = 1; i <= 3; i++)
        builder_allocate(builder, MP_MEMORY_PLAIN, BASE + (64 + i) * MP_GIB, 32 * MP_MIB);
    builder_usage(builder, MP_USAGE_PLAIN,
                  CONTEXT_BYTES + lasting_bytes + 96 * MP_MIB +
                      mp_round_up(sample->live_blocks * 4096, 2 * MP_MIB));
    builder->now = 200 * MILLISECOND;
    for (uint64_t i = 1; i <= 3; i++)
        builder_free(builder, BASE + (64 + i) * MP_GIB);

    call_from(builder, 0x4000);
    for (size_t i = 0; i < sample->passing_blocks; i++) {
        builder_allocate(builder, MP_MEMORY_PLAIN, BASE + 256 * MP_GIB, 4096);
        builder_free(builder, BASE + 256 * MP_GIB);
    }
}

static void write_stall(struct builder *builder, const struct sample *sample, uint64_t start,
                        uint64_t length)
{
    uint64_t end = start + length;
    builder->stream = LEGACY_STREAM;
    if (!sample->is_untraced) {
        builder_work(builder, MP_WORK_KERNEL, builder_text(builder, name_or(sample, "slow")),
                     start - 30000, start - 21000, start - 20000, end - 210000);
    }
    builder->stream = BLOCKING_STREAM;
    if (!sample->is_untraced) {
        builder_work(builder, MP_WORK_KERNEL, builder_text(builder, name_or(sample, "quick")),
                     start - 5000, end - 206000, end - 205000, end - 5000);
    }
    call_from(builder, 0x5000);
    builder->now = start;
    builder->call_time = length;
    builder_wait(builder, MP_WAIT_STREAM, 0);
}

static void write_kernels(struct builder *builder, const struct sample *sample)
{
    uint32_t name = builder_text(builder, name_or(sample, "tiny"));
    for (size_t i = 0; i < sample->kernels; i++) {
        uint64_t start = 800 * MILLISECOND + i * (190 * MILLISECOND / sample->kernels);
        builder->stream = 100 + (uint32_t)(i % mp_max(sample->streams, 1));
        builder_work(builder, MP_WORK_KERNEL, name, 0, 0, start, start + 1);
    }
}

static void write_second_device(struct builder *builder)
{
    builder->device = 1;
    builder->context = 2;
    builder->stream = 0;
    builder->call_time = 1000;
    builder_device(builder, "Another GPU", 40 * MP_GIB, 0);
    builder_allocate(builder, MP_MEMORY_PLAIN, BASE + 512 * MP_GIB, 8 * MP_MIB);
}

static void write_process(struct builder *builder, const struct sample *sample, int rank)
{
    builder_open(builder, (struct builder_options){.recorder = MP_RECORDER_EXPLAIN,
                                                   .host = sample->name,
                                                   .command = sample->name,
                                                   .executable = name_or(sample, "/gone/program"),
                                                   .has_rank = sample->ranks > 0,
                                                   .rank = rank});
    builder_device(builder, name_or(sample, "A GPU"), 80 * MP_GIB, 0);
    builder_note(builder, sample->is_untraced ? MP_NOTE_NO_TRACING : MP_NOTE_TRACING,
                 name_or(sample, "libcupti.so"));
    builder_neighbours(builder, MP_NEIGHBOURS_LISTED, 0, 0, NULL);
    builder_usage(builder, MP_USAGE_AFTER_CONTEXT, CONTEXT_BYTES);
    builder_stream(builder, LEGACY_STREAM, MP_STREAM_LEGACY);
    builder_stream(builder, BLOCKING_STREAM, MP_STREAM_BLOCKING);
    write_peak(builder, sample, (uint64_t)(rank + 1) * 64 * MP_MIB);
    write_stall(builder, sample, 500 * MILLISECOND, 40 * MILLISECOND);
    write_stall(builder, sample, 700 * MILLISECOND, 20 * MILLISECOND);
    write_kernels(builder, sample);
    if (sample->has_second_device)
        write_second_device(builder);
    builder->now = 1000 * MILLISECOND;
    builder_end(builder, MP_END_EXIT);
}

static void report_on(struct builder *builders, size_t count, struct mp_report *report)
{
    char **paths = calloc(count, sizeof *paths);
    for (size_t i = 0; i < count; i++) {
        builder_close(&builders[i]);
        paths[i] = builders[i].path;
    }
    struct mp_problem problem = {0};
    bool is_made = mp_report_make(paths, count, report, &problem);
    for (size_t i = 0; i < count; i++)
        builder_remove(&builders[i]);
    free(paths);
    assert_true(is_made);
}

void sample_report(struct sample sample, struct mp_report *report)
{
    size_t count = mp_max((size_t)sample.ranks, 1);
    struct builder *builders = calloc(count, sizeof *builders);
    for (size_t i = 0; i < count; i++)
        write_process(&builders[i], &sample, (int)i);
    report_on(builders, count, report);
    free(builders);
}

void empty_report(struct mp_report *report)
{
    struct builder builder;
    builder_open(&builder, (struct builder_options){.recorder = MP_RECORDER_EXPLAIN});
    report_on(&builder, 1, report);
}
