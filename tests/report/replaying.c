/* `millpond replay` on recordings. */
#include "support.h"

#include "../replay/support.h"
#include "cli/replay_recording.h"

static bool convert(struct builder *builder, uint64_t scale, struct mp_trace *trace,
                    struct mp_problem *problem)
{
    FILE *file = fopen(builder_close(builder), "rb");
    assert_non_null(file);
    struct mp_omissions omissions;
    bool is_read = mp_replay_read_recording(file, scale, trace, &omissions, problem);
    fclose(file);
    return is_read;
}

static void each_block_ends_once_on_the_right_stream(void **state)
{
    (void)state;
    struct builder *builder = start_recording(MP_RECORDER_EXPLAIN);
    builder->stream = 70;
    builder_allocate(builder, MP_MEMORY_MILLPOND, GRANULE(0), 100);
    builder_allocate(builder, MP_MEMORY_PLAIN, GRANULE(1), 200);
    builder_retain(builder, GRANULE(0));
    builder_free(builder, GRANULE(0));
    builder->stream = 80;
    builder_free(builder, GRANULE(0));
    uint64_t last_free = builder->record_count;
    builder_context_end(builder);
    struct mp_trace trace;
    struct mp_problem problem;
    assert_true(convert(builder, 3, &trace, &problem));
    const struct mp_step *steps = trace.steps;
    assert_true(trace.step_count == 4 && trace.stream_count == 2);
    assert_int_equal(trace.peak_requested_bytes, 900);
    assert_true(steps[2].is_free && steps[2].block == 0 && steps[2].stream == 1);
    assert_int_equal(steps[2].line, last_free);
    assert_true(steps[3].is_free && steps[3].block == 1 && steps[3].stream == 0);
    mp_trace_release(&trace);
}

static void a_recording_beyond_the_limits_is_refused_at_its_record(void **state)
{
    (void)state;
    struct builder *builder = start_recording(MP_RECORDER_EXPLAIN);
    for (builder->stream = 0; builder->stream <= MP_MAX_STREAMS; builder->stream++)
        builder_allocate(builder, MP_MEMORY_VIRTUAL, builder->stream, MP_GIB);
    struct mp_trace trace;
    struct mp_problem problem;
    assert_false(convert(builder, 1, &trace, &problem));
    assert_contains(problem.cause, "one too many");
    assert_int_equal(problem.line, builder->record_count);
    assert_false(convert(builder, UINT32_MAX, &trace, &problem));
    assert_contains(problem.cause, "more than 1 EiB");
}

static void the_command_notes_what_it_leaves_out(void **state)
{
    (void)state;
    struct builder *builder = start_recording(MP_RECORDER_RUN);
    builder_free(builder, GRANULE(9));
    builder_allocate(builder, MP_MEMORY_PLAIN, GRANULE(0), MP_GIB);
    builder_allocate(builder, MP_MEMORY_PINNED, GRANULE(1), 10);
    builder->device = 1;
    builder_allocate(builder, MP_MEMORY_PLAIN, GRANULE(2), 4000);
    builder->block_flags = MP_BLOCK_BACKING;
    builder_allocate(builder, MP_MEMORY_PLAIN, GRANULE(3), MP_MIB);
    builder->block_flags = MP_BLOCK_CACHED;
    builder_allocate(builder, MP_MEMORY_PLAIN, GRANULE(3), 18000);
    struct run run = {.arguments = {"replay", "--json", "--verify", builder_close(builder)}};
    run_command(&run, 0);
    assert_int_equal(json_integer(&run, "peak_requested_bytes"), 22000);
    assert_contains(run.errors, ": record 4: note: skipped this free of an unknown block");
    assert_contains(run.errors, "device 1, and skipped those of other devices (1)");
    assert_contains(run.errors, "host and managed memory (1)");
    assert_contains(run.errors, ": record 9: note: the recording ends here");
}

static void running_out_names_the_record(void **state)
{
    (void)state;
    struct builder *builder = start_recording(MP_RECORDER_EXPLAIN);
    builder_allocate(builder, MP_MEMORY_PLAIN, GRANULE(0), MP_GIB);
    builder_end(builder, MP_END_EXIT);
    struct run run = {.arguments = {"replay", "--limit", "64MiB", builder_close(builder)}};
    run_command(&run, 1);
    assert_contains(run.output, "out of memory at record 4");
    assert_contains(run.errors, ": record 4: Millpond: ");
    assert_lacks(run.errors, "note");
}

static void a_recording_without_device_blocks_is_an_error(void **state)
{
    (void)state;
    struct builder *builder = start_recording(MP_RECORDER_EXPLAIN);
    struct run run = {.arguments = {"replay", builder_close(builder)}};
    run_command(&run, 2);
    assert_contains(run.errors, "no device memory is allocated in this recording");
}

static void a_recording_is_told_on_standard_input(void **state)
{
    (void)state;
    struct run run = {.arguments = {"replay", "-"}, .input = MP_RECORDING_MAGIC "\1\1\1\1run-----"};
    run_command(&run, 2);
    assert_contains(run.errors, "<stdin>: the recording has format version");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RECORDING_TEST(each_block_ends_once_on_the_right_stream),
        RECORDING_TEST(a_recording_beyond_the_limits_is_refused_at_its_record),
        RECORDING_TEST(the_command_notes_what_it_leaves_out),
        RECORDING_TEST(running_out_names_the_record),
        RECORDING_TEST(a_recording_without_device_blocks_is_an_error),
        RECORDING_TEST(a_recording_is_told_on_standard_input),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
