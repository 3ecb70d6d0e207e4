/* `millpond explain` and `millpond run --record`, on the emulator. */
#include "support.h"

#include "dropin/contract.h"

#include <glob.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define PEAK "72.0 MiB  Requested"

static size_t count_files(const char *pattern)
{
    glob_t found;
    size_t count = glob(pattern, 0, NULL, &found) == 0 ? found.gl_pathc : 0;
    globfree(&found);
    return count;
}

static void bad_arguments_stop_it_before_the_program(void **state)
{
    (void)state;
    write_file("notes", "Keep these.\n");
    static const char *const cases[][2] = {
        {"explain --fast", "--fast"},
        {"explain --duration 0", "--duration needs a time"},
        {"explain --duration=-1", "-1"},
        {"explain --duration 1e3", "1e3"},
        {"explain --duration 5d", "5d"},
        {"explain --duration 99999999999h", "--duration needs a time"},
        {"explain -o --", "-o needs a file"},
        {"explain -o notes", "notes, which is not a recording"},
        {"explain -o /dev/null", "/dev/null"},
        {"explain -o .", "Is a directory"},
        {"explain -o absent/a.mpr", "cannot write absent/a.mpr"},
        {"explain --html absent/page", "cannot write absent/page"},
        {"explain -o a.mpr --html ./a.mpr", "which is the recording"},
        {"run --record notes", "notes, which is not a recording"},
        {"run --record=", "--record needs a file"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        char line[128];
        snprintf(line, sizeof line, "%s ./probe print PATH", cases[i][0]);
        run_millpond(line, 125);
        assert_contains(errors, cases[i][1]);
        assert_string_equal(output, "");
    }
    assert_string_equal(read_file("notes"), "Keep these.\n");
    run_millpond("explain --json", 125);
    run_millpond("explain ./absent", 127);
    assert_int_equal(count_files("*.mpr") + count_files(".millpond*"), 0);
}

static void it_reports_and_leaves_the_file(void **state)
{
    (void)state;
    run_millpond("explain -- ./probe work 42", 42);
    assert_fits(output, 45);
    assert_contains(output, PEAK);
    assert_contains(output, "load_weights at probe.c:");
    assert_contains(output, "never freed");
    assert_contains(errors, "millpond report probe.");
    assert_int_equal(count_files("probe.[0-9]*.mpr"), 1);
    const char *first = output;
    run_millpond("report probe.*.mpr", 0);
    assert_string_equal(output, first);
}

static void it_replaces_an_earlier_recording(void **state)
{
    (void)state;
    run_millpond("explain -o a.mpr ./probe work 0", 0);
    run_millpond("explain -o a.mpr --json --html page ./probe work 00", 0);
    json_t *processes = value_at(parse_json(output), "processes");
    assert_int_equal(json_array_size(processes), 1);
    assert_contains(json_string_value(value_at(processes, "0/command")), "work 00");
    assert_contains(read_file("page"), "<html");
    assert_int_equal(count_files("*.mpr"), 1);

    run_millpond("explain -o a.mpr ./probe print ABSENT", 0);
    assert_string_equal(output, "unset\n");
    assert_contains(errors, "nothing was recorded: CUDA never started");
}

static void it_reports_on_a_killed_program(void **state)
{
    (void)state;
    run_millpond("explain ./probe die 9", DIED_OF(SIGKILL));
    assert_contains(output, PEAK);
    assert_lacks(output, "never freed");
    run_millpond("explain ./probe die -2", DIED_OF(SIGINT));
    assert_contains(output, PEAK);
}

static void a_failed_report_does_not_hide_the_programs_status(void **state)
{
    (void)state;
    run_millpond("explain ./probe work 0 >/dev/full", 125);
    assert_contains(errors, "cannot write the output");
    run_millpond("explain --perfetto /dev/full ./probe work 7", 7);
    assert_contains(output, PEAK);
    assert_contains(errors, "cannot write /dev/full");
}

static void ranks_give_one_report_of_this_run_alone(void **state)
{
    (void)state;
    assert_int_equal(mkdir("a [b]", 0700), 0);
    run_millpond("explain -o \"a [b]/it's*.mpr\" ./probe launch 4", 0);
    assert_int_equal(count_of(output, "\nrank "), 4);
    assert_contains(errors, "millpond report 'a [b]/it'\\''s*.'*.mpr --html");
    run_millpond("explain -o \"a [b]/it's*.mpr\" ./probe launch 2", 0);
    assert_int_equal(count_of(output, "\nrank "), 2);
}

static void a_duration_leaves_the_program_running(void **state)
{
    (void)state;
    assert_int_equal(prctl(PR_SET_CHILD_SUBREAPER, 1), 0);
    run_millpond("explain --duration 1.5 --json ./probe serve stop stopped", 0);
    write_file("stop", "");
    int ending = 0;
    pid_t server = wait(&ending);
    assert_int_equal(ending, 0);
    assert_int_equal(access("stopped", F_OK), 0);
    json_t *root = parse_json(output);
    assert_string_at(root, "processes/0/ending", "duration");
    assert_integer_at(root, "processes/0/pid", server);
    char line[64];
    snprintf(line, sizeof line, "(pid %d) is still running", server);
    assert_contains(errors, line);

    run_millpond("explain --duration 1h ./probe work 3", 3);
    assert_lacks(errors, "still running");
}

static void an_enclosing_run_is_not_inherited(void **state)
{
    (void)state;
    run_millpond(
        "run --no-wait ./millpond explain --duration 5m ./millpond explain -o b.mpr ./probe "
        "print " MP_RUN_NO_WAIT " " MP_RUN_UNTIL " " MP_RUN_OBSERVE " " MP_RECORD_VARIABLE,
        0);
    assert_contains(output, "unset\nunset\n1\n/");
    assert_contains(output, "/b.mpr\n");
    run_millpond("explain ./millpond run ./probe print " MP_RUN_OBSERVE, 0);
    assert_string_equal(output, "unset\n");
}

static void run_records_what_the_cache_changes(void **state)
{
    (void)state;
    run_millpond("run --record cached.mpr ./probe work 0", 0);
    assert_string_equal(
        errors, "millpond: served 2 of 4 allocations from the cache; recorded to cached.mpr\n");
    run_millpond("explain -o plain.mpr ./probe work 0", 0);
    run_millpond("diff --json plain.mpr cached.mpr", 0);
    json_t *root = parse_json(output);
    assert_integer_at(root, "peak/requested_bytes/before", 72 * MP_MIB);
    assert_integer_at(root, "peak/requested_bytes/after", 72 * MP_MIB);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(bad_arguments_stop_it_before_the_program),
        TEST(it_reports_and_leaves_the_file),
        TEST(it_replaces_an_earlier_recording),
        TEST(it_reports_on_a_killed_program),
        TEST(a_failed_report_does_not_hide_the_programs_status),
        TEST(ranks_give_one_report_of_this_run_alone),
        TEST(a_duration_leaves_the_program_running),
        TEST(an_enclosing_run_is_not_inherited),
        TEST(run_records_what_the_cache_changes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
