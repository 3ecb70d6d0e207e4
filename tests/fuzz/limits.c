/*
 * Runs the command with little memory on input that is past a limit, or is small but made to cost
 * much. The cap on processor time is a watchdog: each case needs a fraction of a second.
 */
#include "os/process.h"
#include "replay/support.h"
#include "support/builder.h"
#include "trace/hash.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define MEMORY_CAP (96 * MP_MIB)
#define PROCESSOR_SECONDS 10
#define BAD_INPUT 2
/* Ends a trace that is within the limits, and so shows that all before it was read. */
#define LAST_ROW "stop,1,1,0\n"
#define LAST_ROW_REFUSED "\"stop\" is neither alloc nor free"

static char path[] = "/tmp/millpond-limits-XXXXXX";

static void repeat(FILE *file, const char *text, size_t count)
{
    while (count--)
        fputs(text, file);
}

static FILE *trace_starting(const char *text)
{
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    return file;
}

static void assert_refused(const char *command, const char *cause)
{
    struct run run = {.arguments = {command, path}};
    run_command(&run, BAD_INPUT);
    assert_contains(run.errors, cause);
    assert_string_equal(run.output, "");
}

static void assert_trace_refused(FILE *file, const char *cause)
{
    assert_int_equal(fclose(file), 0);
    assert_refused("replay", cause);
}

static void a_trace_past_a_limit_is_refused(void **state)
{
    (void)state;
    static const struct {
        const char *start;
        const char *repeated;
        size_t count;
        const char *end;
        const char *cause;
    } cases[] = {
        {HEADER, "x", MP_MIB + 1, "", ":2: the line is longer than 1 MiB"},
        {HEADER "\"", "x\n", MP_MIB, "", ":2: a quote opens here and does not close within 1 MiB"},
        {HEADER, ",", 16384, "", ":2: the row has more than 16384 cells"},
        {"", "title\n", 1000, HEADER, "no header in the first 1000 lines"},
        {HEADER "alloc,", "x", 1024, ",1,0\n" LAST_ROW, LAST_ROW_REFUSED},
        {HEADER "alloc,", "x", 1025, ",1,0\n", "...\" is longer than 1024 bytes"},
        {HEADER "alloc,1,1,", "x", 1025, "\n", "...\" is longer than 1024 bytes"},
        {"Thread,Action,Pointer,Size,Stream\n", "7", 1025, ",allocate,0x10,1,0x2\n",
         "...\" is longer than 1024 bytes"},
        {HEADER "alloc,1,2", "0", 18, ",0\n", "makes a block of more than 1 EiB"},
        {HEADER, "alloc,1,1,0\nfree,1,,\n", 2000000, "", "does not fit in host memory"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        FILE *file = trace_starting(cases[i].start);
        repeat(file, cases[i].repeated, cases[i].count);
        fputs(cases[i].end, file);
        assert_trace_refused(file, cases[i].cause);
    }
}

static void one_stream_too_many_is_refused(void **state)
{
    (void)state;
    FILE *file = trace_starting(HEADER);
    for (unsigned i = 0; i <= MP_MAX_STREAMS; i++)
        fprintf(file, "alloc,%u,1,%u\n", i, i);
    assert_trace_refused(file, ":65538: stream \"65536\" is one too many");
}

static void lines_of_byte_order_marks_take_linear_time(void **state)
{
    (void)state;
    FILE *file = trace_starting(HEADER);
    for (int i = 0; i < 10; i++) {
        repeat(file, "\xEF\xBB\xBF", MP_MIB / 3);
        fputc('\n', file);
    }
    fputs(LAST_ROW, file);
    assert_trace_refused(file, LAST_ROW_REFUSED);
}

/* The inverse of one round of the names' hash. */
static uint64_t unmix(uint64_t bits)
{
    uint64_t inverse = 1;
    while (inverse * MP_SCRAMBLE != 1)
        inverse *= 2 - inverse * MP_SCRAMBLE;
    return (bits ^ bits >> 32) * inverse;
}

static void ids_cannot_be_chosen_to_collide(void **state)
{
    (void)state;
    FILE *file = trace_starting(HEADER);
    for (uint64_t i = 0; i < 250000; i++)
        fprintf(file, "alloc,%" PRIu64 ",1,0\n", unmix(unmix(i << 32)));
    fputs(LAST_ROW, file);
    assert_trace_refused(file, LAST_ROW_REFUSED);
}

static struct builder recording_new(void)
{
    struct builder builder;
    builder_open(&builder, (struct builder_options){.path = path});
    return builder;
}

static const char *longest_text(void)
{
    static char text[MP_LARGEST_RECORD - sizeof(struct mp_record)];
    return memset(text, 'x', sizeof text - 1);
}

/* Returns the size of the trace for Perfetto. */
static size_t assert_reported(struct builder *builder, const char *words)
{
    char trace[sizeof path + sizeof ".json"];
    snprintf(trace, sizeof trace, "%s.json", path);
    builder_close(builder);
    struct run run = {.arguments = {"report", path, "--perfetto", trace}};
    run_command(&run, 0);
    assert_contains(run.output, words);
    struct stat status;
    assert_int_equal(stat(trace, &status), 0);
    unlink(trace);
    return (size_t)status.st_size;
}

static void allocate_from(struct builder *builder, const uint64_t *frames, size_t count)
{
    builder->stack = builder_stack(builder, frames, count);
    builder_allocate(builder, MP_MEMORY_PLAIN, builder->stack * MP_MIB, MP_MIB);
}

static void a_record_past_a_limit_ends_the_recording(void **state)
{
    (void)state;
    struct builder builder = recording_new();
    struct mp_record oversized = {.size = MP_LARGEST_RECORD + 8, .type = MP_RECORD_TEXT};
    fwrite(&oversized, sizeof oversized, 1, builder.file);
    repeat(builder.file, "x", MP_LARGEST_RECORD);
    assert_reported(&builder, "damaged");

    builder = recording_new();
    builder.device = MP_MOST_DEVICES;
    builder_allocate(&builder, MP_MEMORY_PLAIN, MP_MIB, 1);
    assert_reported(&builder, "damaged");

    builder = recording_new();
    builder.stack = UINT32_MAX;
    builder_allocate(&builder, MP_MEMORY_PLAIN, MP_MIB, 1);
    assert_reported(&builder, "damaged");
}

static void the_highest_ids_and_sizes_cost_no_more_than_low_ones(void **state)
{
    (void)state;
    struct builder builder = recording_new();
    builder.thread = builder.context = UINT32_MAX;
    builder.device = MP_MOST_DEVICES - 1;
    builder.now = (uint64_t)1 << 55;
    builder.stream = builder_stream(&builder, UINT32_MAX, MP_STREAM_BLOCKING);
    builder_allocate(&builder, MP_MEMORY_PLAIN, (uint64_t)1 << 63, (uint64_t)1 << 50);
    assert_reported(&builder, "1 PiB");
}

static void a_recording_too_large_for_memory_is_refused(void **state)
{
    (void)state;
    struct builder builder = recording_new();
    for (size_t i = 0; i < MEMORY_CAP / 32; i++)
        builder_text(&builder, "x");
    builder_close(&builder);
    assert_refused("report", "the recording does not fit in host memory");
    assert_refused("replay", "the recording does not fit in host memory");
}

static void a_long_module_name_is_not_copied_for_each_frame(void **state)
{
    (void)state;
    struct builder builder = recording_new();
    uint32_t module = builder_module(&builder, longest_text(), NULL);
    uint64_t frames[MP_MOST_FRAMES];
    for (size_t stack = 0; stack < 1024; stack++) {
        for (size_t i = 0; i < COUNT(frames); i++)
            frames[i] = BUILDER_FRAME(module, stack * COUNT(frames) + i);
        allocate_from(&builder, frames, COUNT(frames));
    }
    assert_reported(&builder, "1 GiB");
}

static void a_file_that_is_named_again_is_not_read_again(void **state)
{
    (void)state;
    static struct mp_os_module own;
    uint64_t bias = 0;
    uint64_t address = (uintptr_t)allocate_from + 1;
    assert_true(mp_os_module_mark(address, &bias) && mp_os_module_at(address, &own));
    struct builder builder = recording_new();
    for (int i = 0; i < 2048; i++) {
        uint32_t module = builder_module(&builder, own.path, own.build_id);
        allocate_from(&builder, &(uint64_t){BUILDER_FRAME(module, address - bias)}, 1);
    }
    assert_reported(&builder, "2 GiB");
}

static void a_long_tag_is_not_written_whole_for_each_call(void **state)
{
    (void)state;
    struct builder builder = recording_new();
    builder.tag = builder_text(&builder, longest_text());
    for (uint64_t i = 1; i <= 1024; i++)
        builder_allocate(&builder, MP_MEMORY_PLAIN, i * MP_MIB, MP_MIB);
    assert_in_range(assert_reported(&builder, "1 GiB"), 1, 2 * MP_MIB);
}

/* Each type between `start` and `end` is A<the one before, the one before>. */
static void assert_doubling_is_reported(const char *start, const char *end)
{
    char symbol[512];
    char *at = stpcpy(symbol, start);
    for (const char *last = "123456789ABCDEFGHIJKLMNOPQRSTUVWXY"; *last; last++)
        at += sprintf(at, "S0_IS%c_S%c_E", *last, *last);
    stpcpy(at, end);
    struct builder builder = recording_new();
    builder.stream = builder_stream(&builder, 7, MP_STREAM_BLOCKING);
    builder_allocate(&builder, MP_MEMORY_PLAIN, MP_MIB, MP_GIB);
    builder_work(&builder, MP_WORK_KERNEL, builder_text(&builder, symbol), 0, 0, 1, 2);
    assert_in_range(assert_reported(&builder, "1 GiB"), 1, 4 * MP_KIB);
}

static void a_symbol_that_doubles_again_and_again_is_not_spelled_out(void **state)
{
    (void)state;
    if (!DEMANGLES_IN_PIECES)
        skip();
    assert_doubling_is_reported("_Z1fI1AIiiE", "Evv");
    /* It returns the expansion of a pack whose pattern is the last of those types. */
    assert_doubling_is_reported("_Z1fI1AIiiE", "EDpSZ_v");
}

/* The command inherits the caps. */
static int set_up(void **state)
{
    (void)state;
    return close(mkstemp(path)) || setrlimit(RLIMIT_AS, &(struct rlimit){MEMORY_CAP, MEMORY_CAP}) ||
           setrlimit(RLIMIT_CPU, &(struct rlimit){PROCESSOR_SECONDS, PROCESSOR_SECONDS});
}

static int tear_down(void **state)
{
    (void)state;
    return unlink(path);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_trace_past_a_limit_is_refused),
        cmocka_unit_test(one_stream_too_many_is_refused),
        cmocka_unit_test(lines_of_byte_order_marks_take_linear_time),
        cmocka_unit_test(ids_cannot_be_chosen_to_collide),
        cmocka_unit_test(a_record_past_a_limit_ends_the_recording),
        cmocka_unit_test(the_highest_ids_and_sizes_cost_no_more_than_low_ones),
        cmocka_unit_test(a_recording_too_large_for_memory_is_refused),
        cmocka_unit_test(a_long_module_name_is_not_copied_for_each_frame),
        cmocka_unit_test(a_file_that_is_named_again_is_not_read_again),
        cmocka_unit_test(a_long_tag_is_not_written_whole_for_each_call),
        cmocka_unit_test(a_symbol_that_doubles_again_and_again_is_not_spelled_out),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
