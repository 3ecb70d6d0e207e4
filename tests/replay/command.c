/* The command from outside: arguments, output and exit status. */
#include "support.h"

#include <stdlib.h>
#include <unistd.h>

/* 300 MiB and 7 bytes at its peak, with a free on another stream and two blocks never freed. */
#define TRACE                                                                                      \
    HEADER "free,old,1,0\nalloc,a,104857600,0\nalloc,b,7,1\nalloc,c,209715200,1\nfree,a,,1\n"

static void help_and_version_need_no_device(void **state)
{
    (void)state;
    struct run run = {.arguments = {"--help"}};
    run_command(&run, 0);
    assert_contains(run.output, "millpond replay --limit 8GiB");
    run = (struct run){.arguments = {"replay", "--help"}};
    run_command(&run, 0);
    assert_contains(run.output, "--scale N");
    run = (struct run){.arguments = {"--version"}};
    run_command(&run, 0);
    assert_int_equal(strncmp(run.output, "millpond ", 9), 0);
}

static void bad_arguments_are_named(void **state)
{
    (void)state;
    /* What standard error must contain, then the arguments. */
    static const char *const cases[][5] = {
        {"Usage:"},
        {"unknown command \"rep\\x1blay\"", "rep\x1blay"},
        {"name a trace", "replay"},
        {"unknown option \"--limits\"", "replay", "--limits", "-"},
        {"--limit needs a size", "replay", "-", "--limit"},
        {"not \"8 gallons\"", "replay", "--limit=8 gallons", "-"},
        {"--limit needs a size above 0", "replay", "--limit", "0", "-"},
        {"--repeat needs a whole number from 1 to 1000", "replay", "--repeat", "1001", "-"},
        {"--scale needs", "replay", "--scale", "-1", "-"},
        {"not both \"a\" and \"b\"", "replay", "a", "b"},
        {"--json: cannot open: No such file", "replay", "--", "--json"},
#if !defined(_WIN32)
        {"/: cannot read: Is a directory", "replay", "/"},
#endif
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct run run = {.arguments = {cases[i][1], cases[i][2], cases[i][3], cases[i][4]}};
        run_command(&run, 2);
        assert_contains(run.errors, cases[i][0]);
        assert_string_equal(run.output, "");
    }
}

static void a_bad_trace_gets_file_line_and_cause(void **state)
{
    (void)state;
    struct run run = {.arguments = {"replay", "-"}, .input = HEADER "alloc,1,\a\xff,0\n"};
    run_command(&run, 2);
    assert_string_equal(run.errors, "<stdin>:2: bytes \"\\x07\\xff\" is not a number\n");
}

static void the_table_has_peers_and_times_only_on_a_gpu(void **state)
{
    (void)state;
    struct run run = {.arguments = {"replay", "--verify", "--repeat", "3", "-"}, .input = TRACE};
    run_command(&run, 0);
    assert_contains(run.output, "<stdin>: 3 allocations and 1 free on 2 streams\n");
    assert_contains(run.output, "Peak requested: 300 MiB\n");
    assert_contains(run.output, "\nMillpond ");
    assert_contains(run.output, "\nVerified:");
    assert_contains(run.errors,
                    "<stdin>:2: note: skipped this free of an unknown block (1 in all)");
    static const char *const gpu_only[] = {"Time", " ms ", "cudaMalloc ", "cudaMallocAsync ",
                                           "median of 3"};
    for (size_t i = 0; i < COUNT(gpu_only); i++)
        (expects_gpu ? assert_contains : assert_lacks)(run.output, gpu_only[i]);
    (expects_gpu ? assert_lacks : assert_contains)(run.output, "the emulator");
}

static void json_gives_the_same_figures(void **state)
{
    (void)state;
    struct run run = {.arguments = {"replay", "-", "--json", "--scale=2"}, .input = TRACE};
    run_command(&run, 0);
    assert_expected_driver(&run);
    assert_int_equal(json_integer(&run, "allocations"), 3);
    assert_int_equal(json_integer(&run, "unknown_frees"), 1);
    assert_int_equal(json_integer(&run, "peak_requested_bytes"), 600 * MP_MIB + 14);
    assert_in_range(json_integer(&run, "peak_held_bytes"), 600 * MP_MIB, 700 * MP_MIB);
    if (!expects_gpu)
        assert_int_equal(json_integer(&run, "accounted_peak_bytes"),
                         json_integer(&run, "peak_held_bytes"));
    assert_contains(run.output, "\"limit_bytes\": null,\n  \"fits\": null,\n  \"verified\": false");
    (expects_gpu ? assert_contains : assert_lacks)(run.output, "\"seconds\"");
    (expects_gpu ? assert_contains : assert_lacks)(run.output, "cudaMallocAsync");
}

#if !defined(_WIN32)
static void any_file_name_makes_valid_json(void **state)
{
    (void)state;
    char path[] = "/tmp/millpond \"\\\n\xff\u00e9 XXXXXX";
    int file = mkstemp(path);
    assert_int_equal(write(file, TRACE, strlen(TRACE)), strlen(TRACE));
    close(file);
    struct run run = {.arguments = {"replay", "--json", path}};
    run_command(&run, 0);
    unlink(path);
    assert_contains(run.output, "\"/tmp/millpond \\\"\\\\\\u000a\\ufffd\u00e9 ");
    assert_contains(run.errors, "/tmp/millpond \"\\\\x0a\\xff\u00e9 ");
}
#endif

static void a_limit_is_answered_both_ways(void **state)
{
    (void)state;
    struct run run = {.arguments = {"replay", "--limit", "1GiB", "-"}, .input = TRACE};
    run_command(&run, 0);
    assert_contains(run.output, "The trace fits in 1 GiB.\n");

    run = (struct run){.arguments = {"replay", "--limit", "256MiB", "-"}, .input = TRACE};
    run_command(&run, 1);
    assert_contains(run.output, "The trace does not fit in 256 MiB.\n");
    assert_contains(run.errors, "<stdin>:5: Millpond: ");

    run = (struct run){.arguments = {"replay", "--json", "--limit=1", "-"}, .input = TRACE};
    run_command(&run, 1);
    assert_expected_driver(&run);
    assert_contains(run.output,
                    "\"peak_held_bytes\": null,\n  \"limit_bytes\": 1,\n  \"fits\": false");
    assert_int_equal(json_integer(&run, "line"), 3);
}

static void variables_apply_unless_an_option_overrides_them(void **state)
{
    (void)state;
    struct run run = {
        .arguments = {"replay", "-"}, .input = TRACE, .variables = {"MILLPOND_LIMIT=256MiB"}};
    run_command(&run, 1);
    assert_contains(run.output, "does not fit in 256 MiB");
    run.arguments[2] = "--limit=2G";
    run_command(&run, 0);
    assert_contains(run.output, "fits in 2 GiB");

    run.variables[0] = "MILLPOND_SHAREABLE=perhaps";
    run_command(&run, 2);
    assert_contains(run.errors, "MILLPOND_SHAREABLE");
}

static void the_emulator_grows_to_answer_for_a_larger_device(void **state)
{
    (void)state;
    if (expects_gpu)
        skip();
    struct run run = {.arguments = {"replay", "--limit=141GiB", "--scale=400", "-"},
                      .input = TRACE};
    run_command(&run, 0);
    assert_contains(run.output, "The trace fits in 141 GiB.\n");

    run.variables[0] = "MILLPOND_EMULATOR_MEMORY=8589934592";
    run_command(&run, 1);
    assert_contains(run.output, "cannot tell if the trace fits in 141 GiB");
}

static void without_a_gpu_the_emulator_is_found_and_named(void **state)
{
    (void)state;
    struct run run = {.arguments = {"replay", "-"},
                      .input = TRACE,
                      .variables = {"CUDA_VISIBLE_DEVICES=", "LD_LIBRARY_PATH="}};
    run_command(&run, 0);
    assert_contains(run.output, "\nNo GPU: ");
    assert_contains(run.output, "\nDevice: the emulator");
    assert_lacks(run.output, "cudaMalloc");
}

int main(int argument_count, char **arguments)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(help_and_version_need_no_device),
        cmocka_unit_test(bad_arguments_are_named),
        cmocka_unit_test(a_bad_trace_gets_file_line_and_cause),
        cmocka_unit_test(the_table_has_peers_and_times_only_on_a_gpu),
        cmocka_unit_test(json_gives_the_same_figures),
#if !defined(_WIN32)
        cmocka_unit_test(any_file_name_makes_valid_json),
#endif
        cmocka_unit_test(a_limit_is_answered_both_ways),
        cmocka_unit_test(variables_apply_unless_an_option_overrides_them),
        cmocka_unit_test(the_emulator_grows_to_answer_for_a_larger_device),
        cmocka_unit_test(without_a_gpu_the_emulator_is_found_and_named),
    };
    if (!choose_driver(argument_count, arguments))
        return EXIT_FAILURE;
    return cmocka_run_group_tests(tests, NULL, NULL);
}
