/* The records other than those of memory, and the file around them. */
#include "support.h"

static void assert_refused(const char *path, const char *cause)
{
    struct mp_problem problem;
    assert_false(mp_recording_load(path, &loaded, &problem));
    if (!strstr(problem.cause, cause))
        fail_msg("expected '%s' in '%s'", cause, problem.cause);
}

static void overwrite(struct builder *builder, long offset, const char *bytes)
{
    assert_int_equal(fseek(builder->file, offset, SEEK_SET), 0);
    fputs(bytes, builder->file);
}

static void the_process_and_its_tables_are_loaded(void **state)
{
    (void)state;
    struct builder *builder = start_recording(MP_RECORDER_RUN);
    builder_remove(builder);
    builder_open(builder, (struct builder_options){.recorder = MP_RECORDER_RUN,
                                                   .run = 9,
                                                   .has_rank = true,
                                                   .rank = 3,
                                                   .command = "eight ch",
                                                   .executable = "/bin/job",
                                                   .build_id = "ab"});
    uint64_t frames[MP_MOST_FRAMES + 1] = {BUILDER_FRAME(1, 0x40)};
    builder_stack(builder, frames, MP_MOST_FRAMES + 1);
    builder->device = 2;
    builder_device(builder, "GPU", MP_GIB, MP_DEVICE_INTEGRATED);
    builder_note(builder, MP_NOTE_TRACING, "libcupti.so");
    builder_note(builder, MP_NOTE_GAP, "A gap.");
    builder->now = 77;
    builder_end(builder, MP_END_DURATION);
    load_recording();
    assert_true(loaded.run == 9 && loaded.rank == 3 && loaded.recorder == MP_RECORDER_RUN);
    assert_string_equal(loaded.path, builder->path);
    assert_string_equal(loaded.command, "eight ch");
    assert_string_equal(loaded.modules.items[loaded.executable].build_id, "ab");
    assert_int_equal(loaded.stacks.items[1].count, MP_MOST_FRAMES);
    assert_int_equal(loaded.frames.items[loaded.stacks.items[1].first], frames[0]);
    assert_true(loaded.devices[2].is_present && !loaded.devices[0].is_present);
    assert_true(loaded.has_tracing && loaded.notes.count == 1);
    assert_string_equal(loaded.texts.items[loaded.notes.items[0].text], "A gap.");
    assert_true(loaded.duration == 77 && loaded.ending == MP_ENDED_BY_DURATION);
    assert_int_equal(loaded.record_count, builder->record_count);
}

static void calls_keep_their_objects_and_streams(void **state)
{
    (void)state;
    struct builder *builder = start_recording(MP_RECORDER_EXPLAIN);
    builder->priority = -2;
    builder->stream = builder_stream(builder, 4000000000U, MP_STREAM_BLOCKING);
    builder_copy(builder, MP_COPY_DOWNLOAD, 640, 10, MP_COPY_RAGGED);
    builder_event(builder, MP_EVENT_AWAITED, 0xE0);
    builder->stream = 0;
    builder_wait(builder, MP_WAIT_CONTEXT, 1);
    builder_launch(builder, MP_LAUNCH_LOAD);
    load_recording();
    const struct mp_recorded_call *calls = loaded.calls.items;
    assert_int_equal(loaded.calls.count, 4);
    assert_true(calls[0].object == 640 && calls[0].flags == MP_COPY_RAGGED);
    assert_int_equal(loaded.streams.items[calls[0].stream].number, 4000000000U);
    assert_true(loaded.streams.items[calls[0].stream].priority == -2);
    assert_true(calls[1].type == MP_RECORD_EVENT && calls[1].object == 0xE0);
    assert_true(calls[2].kind == MP_WAIT_CONTEXT && calls[2].stream == 0);
    assert_true(calls[3].start == 3000 && calls[3].end == 4000);
    assert_int_equal(loaded.ending, MP_ENDED_EARLY);
}

static void unknown_types_and_other_lengths_are_no_damage(void **state)
{
    (void)state;
    struct builder *builder = start_recording(MP_RECORDER_EXPLAIN);
    uint64_t words[MP_LARGEST_RECORD / 8];
    memset(words, 0xFF, sizeof words);
    builder_record(builder, 200, 7, words, sizeof words);
    struct mp_copy_record copy = {.call = builder_stamp(builder), .bytes = 5, .flags = 1};
    builder_record(builder, MP_RECORD_COPY, 0, &copy, offsetof(struct mp_copy_record, rows));
    memcpy(words, &copy, sizeof copy);
    builder_record(builder, MP_RECORD_COPY, 0, words, sizeof copy + 16);
    builder_end(builder, MP_END_EXIT);
    load_recording();
    assert_true(loaded.ending == MP_ENDED_AT_EXIT && loaded.calls.count == 2);
    assert_true(loaded.calls.items[0].object == 5 && loaded.calls.items[0].flags == 0);
    assert_true(loaded.calls.items[1].object == 5 && loaded.calls.items[1].flags == 1);
}

static void the_tracers_odd_times_are_mended_or_dropped(void **state)
{
    (void)state;
    struct builder *builder = start_recording(MP_RECORDER_EXPLAIN);
    builder->stream = 7;
    builder->device = 1;
    builder_work(builder, MP_WORK_KERNEL, 0, 105, 103, 100, 98);
    builder_work(builder, MP_WORK_KERNEL, 0, 10, 20, 0, 0);
    builder_work(builder, MP_WORK_KERNEL, 0, 10, 20, 30, UINT64_MAX / 2);
    builder_work(builder, MP_WORK_COPY, 0, 0, 0, 200, 300);
    builder_overhead(builder, MP_OVERHEAD_LOADING, 50, 40);
    builder_end(builder, MP_END_EXIT);
    load_recording();
    const struct mp_recorded_work *work = loaded.work.items;
    assert_true(loaded.ending == MP_ENDED_AT_EXIT && loaded.work.count == 2);
    assert_true(work[0].queued == 100 && work[0].submitted == 100 && work[0].end == 100);
    assert_true(work[1].queued == 0 && work[1].kind == MP_WORK_COPY);
    assert_true(loaded.streams.items[1].device == 1 && loaded.streams.items[1].context == 0);
    assert_int_equal(loaded.overheads.items[0].end, 50);
    assert_int_equal(loaded.duration, 300);
}

static void work_in_any_order_is_sorted_and_none_is_lost(void **state)
{
    (void)state;
    for (uint64_t seed = 1, spread = 1; spread <= 1000000; spread *= 100) {
        struct builder *builder = start_recording(MP_RECORDER_EXPLAIN);
        uint64_t sum = 0;
        for (int i = 0; i < 5000; i++) {
            uint64_t start = 1 + random_below(&seed, spread);
            builder->stream = builder->thread = 1 + (uint32_t)random_below(&seed, 3);
            builder_work(builder, MP_WORK_KERNEL, 0, 0, 0, start, start + 1);
            builder_overhead(builder, MP_OVERHEAD_TRACER, start, start + 1);
            sum += start;
        }
        load_recording();
        for (size_t i = 0; i < loaded.work.count; i++)
            sum -= loaded.work.items[i].start;
        assert_int_equal(sum, 0);
    }
}

static void zeros_that_were_never_written_over_are_no_damage(void **state)
{
    (void)state;
    struct builder *builder = start_recording(MP_RECORDER_EXPLAIN);
    builder_end(builder, MP_END_EXIT);
    static const char zeros[4096];
    fwrite(zeros, sizeof zeros, 1, builder->file);
    load_recording();
    assert_int_equal(loaded.ending, MP_ENDED_AT_EXIT);
}

static void a_number_that_points_nowhere_is_damage(void **state)
{
    (void)state;
    struct builder *builder = start_recording(MP_RECORDER_EXPLAIN);
    builder_wait(builder, MP_WAIT_STREAM, 0);
    long good_bytes = ftell(builder->file);
    builder->stack = 1;
    builder_wait(builder, MP_WAIT_STREAM, 0);
    builder_end(builder, MP_END_EXIT);
    load_recording();
    assert_true(loaded.ending == MP_ENDED_AT_DAMAGE && loaded.duration == 1000);
    assert_int_equal(loaded.good_bytes, good_bytes);
}

static void other_files_are_refused_with_the_cause(void **state)
{
    (void)state;
    static const struct {
        long offset;
        const char *bytes;
        const char *cause;
    } cases[] = {
        {0, "op,id,bytes,stream", "not a Millpond recording"},
        {0, "\x1F\x8B", "gzip"},
        {9, "\n\x1A", "copy it as binary"},
        {12, "\2", "format version 2"},
        {33, "?", "damaged at byte 24"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct builder *builder = start_recording(MP_RECORDER_EXPLAIN);
        overwrite(builder, cases[i].offset, cases[i].bytes);
        assert_refused(builder_close(builder), cases[i].cause);
    }
#if defined(_WIN32)
    assert_refused("NUL", "empty");
#else
    assert_refused("/dev/null", "empty");
    assert_refused("/", "Is a directory");
#endif
    assert_refused("/dev/null/none", "cannot open");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RECORDING_TEST(the_process_and_its_tables_are_loaded),
        RECORDING_TEST(calls_keep_their_objects_and_streams),
        RECORDING_TEST(unknown_types_and_other_lengths_are_no_damage),
        RECORDING_TEST(the_tracers_odd_times_are_mended_or_dropped),
        RECORDING_TEST(work_in_any_order_is_sorted_and_none_is_lost),
        RECORDING_TEST(zeros_that_were_never_written_over_are_no_damage),
        RECORDING_TEST(a_number_that_points_nowhere_is_damage),
        RECORDING_TEST(other_files_are_refused_with_the_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
