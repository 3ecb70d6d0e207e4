/* `millpond report` and `millpond diff`, on synthetic recordings. */
#include "support.h"

#include <sys/stat.h>
#include <unistd.h>

static void record(const char *path, uint64_t bytes)
{
    struct builder builder;
    start_recording(&builder, (struct builder_options){.path = path, .command = AWKWARD}, "weights",
                    bytes);
    finish_recording(&builder);
}

static void each_has_help_with_examples(void **state)
{
    (void)state;
    static const char *const lines[] = {"--help", "explain --help", "report -h", "diff --help"};
    for (size_t i = 0; i < COUNT(lines); i++) {
        run_millpond(lines[i], 0);
        assert_contains(output, "Examples:");
        assert_fits(output, 45);
    }
}

static void bad_arguments_are_named(void **state)
{
    (void)state;
    record("a.mpr", MP_GIB);
    write_file("notes", "These are not a recording.\n");
    static const char *const cases[][2] = {
        {"report", "name a recording"},
        {"report --jsonn a.mpr", "--jsonn"},
        {"report a.mpr --html", "--html needs a file"},
        {"report --perfetto --json a.mpr", "--perfetto needs a file"},
        {"report absent.mpr", "absent.mpr"},
        {"report a.mpr notes", "notes"},
        {"report a.mpr --html absent/page", "cannot write absent/page"},
        {"report a.mpr --html .", "Is a directory"},
        {"report a.mpr --html x --perfetto ./x", "both name"},
        {"diff a.mpr", "name two recordings"},
        {"diff a.mpr a.mpr a.mpr", "name two recordings"},
        {"diff --html x a.mpr a.mpr", "--html"},
        {"diff a.mpr notes", "notes"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        run_millpond(cases[i][0], 2);
        assert_contains(errors, cases[i][1]);
        assert_string_equal(output, "");
    }
}

static void every_form_comes_from_one_command(void **state)
{
    (void)state;
    record("-a.mpr", MP_GIB);
    write_file("page", "An earlier page");
    run_millpond("report --json --html page --perfetto=trace -- -a.mpr", 0);
    json_t *device = value_at(parse_json(output), "processes/0/devices/0");
    assert_integer_at(device, "peak/requested_bytes", MP_GIB);
    assert_integer_at(device, "used_bytes", MP_GIB + 500 * MP_MIB);
    assert_contains(read_file("page"), "<html");
    assert_true(json_array_size(value_at(parse_json(read_file("trace")), "traceEvents")) > 1);
}

static void no_output_replaces_a_recording(void **state)
{
    (void)state;
    record("a.mpr", MP_GIB);
    record("b.mpr", MP_GIB);
    assert_int_equal(symlink("a.mpr", "link"), 0);
    run_millpond("report --html a.mpr b.mpr", 2);
    assert_contains(errors, "a.mpr, which is a recording");
    run_millpond("report a.mpr --perfetto link", 2);
    run_millpond("report a.mpr", 0);
    assert_contains(output, "1,024.0 MiB  Requested");
}

static void a_failed_write_is_an_error(void **state)
{
    (void)state;
    record("a.mpr", MP_GIB);
    static const char *const lines[] = {
        "report a.mpr --html /dev/full", "report a.mpr --perfetto /dev/full",
        "report a.mpr >/dev/full",       "report a.mpr --json >/dev/full",
        "diff a.mpr a.mpr >/dev/full",
    };
    for (size_t i = 0; i < COUNT(lines); i++) {
        run_millpond(lines[i], 3);
        assert_int_equal(count_of(errors, "No space left on device"), 1);
    }
}

static void a_cut_recording_gives_a_partial_report(void **state)
{
    (void)state;
    record("a.mpr", MP_GIB);
    struct stat status;
    assert_true(stat("a.mpr", &status) == 0 && truncate("a.mpr", status.st_size - 3) == 0);
    run_millpond("report a.mpr", 0);
    assert_fits(output, 45);
    assert_contains(output, AWKWARD_SHOWN);
    assert_contains(output, "1,024.0 MiB  Requested");
    assert_contains(output, "Note: ");
    assert_lacks(output, "never freed");
}

static void many_ranks_fit_a_screen(void **state)
{
    (void)state;
    for (int32_t rank = 0; rank < 100; rank++) {
        char path[32];
        snprintf(path, sizeof path, "job.%d.mpr", rank);
        struct builder builder;
        struct builder_options options = {
            .path = path, .host = AWKWARD, .has_rank = true, .rank = rank};
        start_recording(&builder, options, NULL, rank == 77 ? MP_GIB : 2 * MP_MIB);
        finish_recording(&builder);
    }
    run_millpond("report job.*.mpr", 0);
    assert_fits(output, 45);
    assert_contains(output, "\nrank 77 ");
    run_millpond("report job.*.mpr --json", 0);
    assert_integer_at(parse_json(output), "processes/99/rank", 99);
}

static void a_diff_shows_only_changes(void **state)
{
    (void)state;
    record("a.mpr", MP_GIB);
    record("b.mpr", 256 * MP_MIB);
    run_millpond("diff a.mpr b.mpr", 0);
    assert_fits(output, 45);
    assert_contains(output, "1 GiB      256 MiB      -768 MiB");
    assert_contains(output, "[weights]");
    assert_lacks(output, "Context");
    run_millpond("diff a.mpr b.mpr --json", 0);
    json_t *root = parse_json(output);
    assert_integer_at(root, "peak/requested_bytes/before", MP_GIB);
    assert_integer_at(root, "sites/0/peak_bytes/after", 256 * MP_MIB);
    run_millpond("diff a.mpr a.mpr", 0);
    assert_contains(output, "did not change");
    assert_lacks(output, "Call sites");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(each_has_help_with_examples),       TEST(bad_arguments_are_named),
        TEST(every_form_comes_from_one_command), TEST(no_output_replaces_a_recording),
        TEST(a_failed_write_is_an_error),        TEST(a_cut_recording_gives_a_partial_report),
        TEST(many_ranks_fit_a_screen),           TEST(a_diff_shows_only_changes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
