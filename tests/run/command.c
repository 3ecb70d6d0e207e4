/* Arguments, streams, exit statuses and the line at exit. */
#include "support.h"

#include "dropin/contract.h"

#include <unistd.h>

static void help_warns_about_no_wait(void **state)
{
    (void)state;
    struct run run = {.arguments = {"--help"}};
    run_command(&run, 0);
    assert_contains(run.output, "This breaks programs");
    assert_contains(run.output, "Examples:");
}

static void bad_arguments_are_named(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"--", "name a program"},
        {"--fast", "--fast"},
        {"--limit", "--limit needs a size"},
        {"--limit=lots", "lots"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct run run = {.arguments = {cases[i][0]}};
        run_command(&run, 125);
        assert_contains(run.errors, cases[i][1]);
        assert_string_equal(run.output, "");
    }
}

static void exit_status_is_the_programs_or_a_shells(void **state)
{
    (void)state;
    static const char *const options[] = {"--", "--quiet"};
    for (size_t i = 0; i < COUNT(options); i++) {
        struct run run = {.arguments = {options[i], PROBE, "exit", "42"}};
        run_command(&run, 42);
        run = (struct run){.arguments = {options[i], "./absent"}};
        run_command(&run, 127);
        assert_string_equal(run.errors,
                            "millpond run: cannot run ./absent: No such file or directory\n");
        run = (struct run){.arguments = {options[i], "./" TEMPORARY}};
        run_command(&run, 126);
    }
}

static void arguments_and_streams_reach_the_program(void **state)
{
    (void)state;
    struct run run = {.arguments = {PROBE, "echo", "two words", "", "--quiet"}};
    start_run(&run);
    fputs("input", run.input_pipe);
    expect_exit(&run, 0);
    assert_string_equal(run.output, "input");
    assert_contains(run.errors, "[two words][][--quiet]millpond: ");
}

static void an_inherited_pipe_is_the_programs_to_close(void **state)
{
    (void)state;
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    char name[16];
    snprintf(name, sizeof name, "%d", ends[1]);
    struct run run = {.arguments = {PROBE, "hang-up", name}};
    start_run(&run);
    close(ends[1]);
    char text[8];
    assert_int_equal(read(ends[0], text, sizeof text), 3);
    assert_int_equal(read(ends[0], text, sizeof text), 0);
    close(ends[0]);
    expect_exit(&run, 0);
}

static void options_reach_the_dropin_and_no_inner_run(void **state)
{
    (void)state;
    struct run run = {.arguments = {"--no-wait", "--limit", "1.5KiB", PROBE, "print",
                                    MP_RUN_NO_WAIT, MP_RUN_LIMIT}};
    run_command(&run, 0);
    assert_string_equal(run.output, "1\n1536\n");
    run = (struct run){.arguments = {"--no-wait", "--limit=1G", COMMAND, "run", PROBE, "print",
                                     MP_RUN_NO_WAIT, MP_RUN_LIMIT}};
    run_command(&run, 0);
    assert_string_equal(run.output, "unset\nunset\n");
}

static void one_line_counts_all_descendants(void **state)
{
    (void)state;
    struct run run = {.arguments = {PROBE, "twice", PROBE, "allocate", "10"}};
    run_command(&run, 0);
    assert_string_equal(run.errors, "millpond: served 18 of 20 allocations from the cache\n");
}

static void the_unversioned_name_is_intercepted(void **state)
{
    (void)state;
    struct run run = {.arguments = {PROBE, "allocate", "3", "libcuda.so"}};
    run_command(&run, 0);
    assert_contains(run.errors, "served 2 of 3");
}

static void a_limit_of_zero_caches_nothing(void **state)
{
    (void)state;
    struct run run = {.arguments = {"--limit", "0", PROBE, "allocate", "3"}};
    run_command(&run, 0);
    assert_contains(run.errors, "served 0 of 3");
}

static void an_inner_run_counts_for_the_outer_too(void **state)
{
    (void)state;
    struct run run = {.arguments = {COMMAND, "run", PROBE, "allocate", "3"}};
    run_command(&run, 0);
    assert_string_equal(run.errors, "millpond: served 2 of 3 allocations from the cache\n"
                                    "millpond: served 2 of 3 allocations from the cache\n");
    run = (struct run){.arguments = {COMMAND, "run", "--quiet", PROBE, "allocate", "3"}};
    run_command(&run, 0);
    assert_string_equal(run.errors, "millpond: served 2 of 3 allocations from the cache\n");
}

static void the_line_says_why_nothing_was_intercepted(void **state)
{
    (void)state;
    struct run run = {.arguments = {PROBE, "exit", "0"}};
    run_command(&run, 0);
    assert_contains(run.errors, "nothing was intercepted: CUDA never started");
    run = (struct run){.arguments = {PROBE, "allocate", "0"}};
    run_command(&run, 0);
    assert_contains(run.errors, "nothing was intercepted: CUDA started");
    struct mp_path driver = in_scratch(DRIVER);
    run = (struct run){.arguments = {PROBE, "allocate", "3", driver.text}};
    run_command(&run, 0);
    assert_contains(run.errors, "absolute path");
}

/* The loader stops at a broken driver, so this holds on a machine with a real one too. */
static void without_a_driver_the_program_is_untouched(void **state)
{
    (void)state;
    assert_int_equal(unlink(DRIVER), 0);
    copy_file("/dev/null", DRIVER);
    struct run run = {.arguments = {"--no-wait", PROBE, "print", "LD_PRELOAD", "LD_LIBRARY_PATH",
                                    MP_RUN_NO_WAIT}};
    run_command(&run, 0);
    assert_string_equal(run.output, "unset\n" DRIVER_FOLDER "\nunset\n");
    run = (struct run){.arguments = {PROBE, "allocate", "1"}};
    run_command(&run, 1);
    assert_contains(run.errors, "nothing was intercepted: there is no CUDA driver");
}

static void a_missing_dropin_is_an_error(void **state)
{
    (void)state;
    assert_int_equal(unlink(DROPIN), 0);
    struct run run = {.arguments = {PROBE, "exit", "0"}};
    run_command(&run, 125);
    assert_contains(run.errors, "cannot find the drop-in");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(help_warns_about_no_wait),
        TEST(bad_arguments_are_named),
        TEST(exit_status_is_the_programs_or_a_shells),
        TEST(arguments_and_streams_reach_the_program),
        TEST(an_inherited_pipe_is_the_programs_to_close),
        TEST(options_reach_the_dropin_and_no_inner_run),
        TEST(one_line_counts_all_descendants),
        TEST(the_unversioned_name_is_intercepted),
        TEST(a_limit_of_zero_caches_nothing),
        TEST(an_inner_run_counts_for_the_outer_too),
        TEST(the_line_says_why_nothing_was_intercepted),
        TEST(without_a_driver_the_program_is_untouched),
        TEST(a_missing_dropin_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
