/* What is printed for each planted bug, by the library and under `millpond run --check`. */
#include "support/suite.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define FINDINGS_STATUS 124

static char printed[1 << 16];
static FILE *errors;

static void become(const void *arguments)
{
    char *const *words = arguments;
    dup2(fileno(errors), STDERR_FILENO);
    /* The command must turn the mode on by itself. */
    if (strcmp(words[1], "run") == 0)
        unsetenv("MILLPOND_CHECK");
    execv(words[0], words);
    _exit(EXIT_FAILURE);
}

static void run(const char *const *arguments, int expected_status)
{
    errors = tmpfile();
    expect(errors && arguments[0], "no temporary file, or CHECK_SUBJECT or CHECK_COMMAND is unset");
    int ending = 0;
    waitpid(child_start(become, arguments), &ending, 0);
    rewind(errors);
    printed[fread(printed, 1, sizeof printed - 1, errors)] = '\0';
    fclose(errors);
    expect(WIFEXITED(ending) && WEXITSTATUS(ending) == expected_status,
           "the wait status is %d after:\n%s", ending, printed);
}

static void play_on_pool(const char *scene)
{
    run((const char *[]){getenv("CHECK_SUBJECT"), "pool", scene, NULL}, 0);
}

static void play_under_run(const char *way, const char *scene, int status)
{
    run((const char *[]){getenv("CHECK_COMMAND"), "run", "--check", getenv("CHECK_SUBJECT"), way,
                         scene, NULL},
        status);
}

/* The parts, up to a NULL, must have been printed in this order. */
static void expect_printed(const char *const *parts)
{
    for (const char *rest = printed; *parts; parts++) {
        rest = strstr(rest, *parts);
        expect(rest, "\"%s\" is missing from:\n%s", *parts, printed);
        rest += strlen(*parts);
    }
}

#define PARTS(...) ((const char *[]){__VA_ARGS__, NULL})

static void expect_both_ways(const char *scene, int status, const char *const *parts)
{
    play_on_pool(scene);
    expect_printed(parts);
    play_under_run("driver", scene, status);
    expect_printed(parts);
}

TEST_ALONE(a_correct_program_has_no_findings)
{
    static const char *const scenes[] = {"correct", "late_free"};
    for (size_t i = 0; i < COUNT(scenes); i++) {
        play_on_pool(scenes[i]);
        assert_string_equal(printed, "");
        play_under_run("driver", scenes[i], 0);
        assert_string_equal(printed, "millpond: 0 findings\n");
    }
}

TEST_ALONE(an_overrun_of_one_byte_names_the_allocation_and_the_free)
{
    expect_both_ways("overrun", FINDINGS_STATUS,
                     PARTS("millpond check: overrun: 1 byte changed, at offsets 1001 to 1001",
                           "of a device block of 1001 bytes", "allocated at\n    take ",
                           "subject.c:", "\n    overrun ", "freed at\n    give ", "subject.c:"));
    expect_printed(PARTS("millpond: 1 finding\n"));
}

TEST_ALONE(an_underrun_is_found_in_the_pool)
{
    play_on_pool("underrun");
    expect_printed(PARTS("underrun: 4 bytes changed, at offsets -4 to -1"));
}

TEST_ALONE(an_overrun_is_reported_before_a_crash)
{
    expect_both_ways("overrun_and_crash", FINDINGS_STATUS, PARTS("overrun: 1 byte"));
}

TEST_ALONE(the_drop_in_inspects_live_blocks_before_their_context_ends)
{
    play_under_run("driver", "overrun_and_reset", FINDINGS_STATUS);
    expect_printed(PARTS("overrun: 2 bytes", "allocated at", "leaks: 1001 B in 1 block"));
}

TEST_ALONE(a_write_after_free_is_found)
{
    expect_both_ways("write_after_free", FINDINGS_STATUS,
                     PARTS("write after free", "10 bytes changed, at offsets 4194302 to 4194311",
                           "allocated at", "freed at"));
}

TEST_ALONE(a_free_on_the_wrong_stream_is_found)
{
    play_on_pool("wrong_stream");
    expect_printed(PARTS("free on the wrong stream: 100 bytes changed, at offsets 0 to 99",
                         "freed, on another stream, at\n    give "));
}

TEST_ALONE(a_double_free_fails_and_names_both_frees)
{
    expect_both_ways("double_free", FINDINGS_STATUS,
                     PARTS("double free of a device block", "freed at", "freed again at"));
}

TEST_ALONE(host_blocks_are_checked_too)
{
    expect_both_ways("host_bugs", FINDINGS_STATUS,
                     PARTS("overrun: 1 byte changed, at offsets 1003 to 1003 of a host block",
                           "write after free", "at offsets 7 to 7"));
}

TEST_ALONE(leaks_are_listed_by_place_and_do_not_fail_the_run)
{
    expect_both_ways("leaks", 0,
                     PARTS("leaks: 3 MiB in 4 blocks", "3 MiB in 3 blocks, allocated at\n    take ",
                           "1001 B in 1 block, allocated at\n    take_host "));
}

TEST_ALONE(only_the_first_findings_are_printed_but_all_are_counted)
{
    /* Without addr2line, a place is a module and an offset. */
    setenv("PATH", "/nonexistent", 1);
    play_under_run("driver", "many_overruns", FINDINGS_STATUS);
    expect_printed(
        PARTS("check_subject+0x", "further findings are not printed\nmillpond: 22 findings"));
}

TEST_ALONE(the_quarantine_gives_way_on_a_full_device)
{
    use_profile("default");
    setenv("MILLPOND_EMULATOR_MEMORY", "671088640", 1);
    play_on_pool("fill_device");
    play_under_run("driver", "fill_device", 0);
}

TEST_ALONE(under_run_the_pool_checks_its_blocks_and_its_slabs_are_no_leaks)
{
    play_under_run("pool", "both", FINDINGS_STATUS);
    expect_printed(PARTS("millpond: 2 findings\n"));
    expect(!strstr(printed, "leaks"), "%s", printed);
}

TEST_ALONE(bad_settings_are_named)
{
    run(PARTS(getenv("CHECK_COMMAND"), "run", "--check", "--no-wait", "true"), 125);
    expect_printed(PARTS("--check caches nothing", "--no-wait"));
    setenv("MILLPOND_CHECK", "maybe", 1);
    void *ptr = NULL;
    expect_status(millpond_malloc(&ptr, 1, NULL), MILLPOND_ERROR_INVALID_VALUE);
    expect_error_to_say("MILLPOND_CHECK is \"maybe\"");
}
