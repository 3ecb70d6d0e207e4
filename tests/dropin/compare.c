/*
 * Plays each scenario with and without `millpond run`, and expects the same transcript.
 *
 * Usage: dropin_test gpu|PROFILE [PATTERN]
 * DROPIN_TEST_COMMAND and DROPIN_TEST_PROGRAM say where the two executables are, if they have
 * moved.
 */
#include "runs.h"

#include <setjmp.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

enum {
    DEFAULT = 1,
    MULTI = 2,
    CUDA12 = 4,
    OLD = 8,
    GPU = 16,
    EMULATED = DEFAULT | MULTI | CUDA12 | OLD,
    ANYWHERE = EMULATED | GPU
};

enum {
    LINES_BEFORE = 6,
    LINES_AFTER = 3,
    DIFFERENCES_SHOWN = 12,
    EXIT_RUNS = 200
};

struct trial {
    const char *name;
    char *scenario;
    char *route;
    unsigned drivers;
    /* The fewest allocations that the cache must serve. */
    unsigned long hits;
    /* The fewest copies that must be staged, on any number of processors. */
    unsigned long staged;
    char *options[3];
    /* The scenario judges the cache itself, and cannot pass without one. */
    bool needs_cache;
};

static char recording[] = "/tmp/millpond-dropin-XXXXXX";

/* clang-format off */
static struct trial trials[] = {
    {"sequence_by_dlsym", "sequence", "dlsym", ANYWHERE, .hits = 100},
    {"sequence_by_lookup", "sequence", "lookup", ANYWHERE & ~OLD, .hits = 100},
    {"sequence_by_first_lookup", "sequence", "lookup_v1", DEFAULT, .hits = 100},
    {"sequence_without_waiting", "sequence", "dlsym", EMULATED, .hits = 100,
     .options = {"--no-wait"}},
    {"a_recorded_sequence", "sequence", "dlsym", ANYWHERE, .hits = 100,
     .options = {"--record", recording}},
    {"recorded_captures", "captures", "dlsym", ANYWHERE, .hits = 30,
     .options = {"--record", recording}},
    /* On the emulator the scenario would count the pinned byte that marks a recorded context. */
    {"recorded_context_ends", "reset", "dlsym", GPU, .hits = 3,
     .options = {"--record", recording}},
    {"a_recorded_fork", "forking", "dlsym", ANYWHERE, .hits = 1,
     .options = {"--record", recording}},
    {"recorded_threads", "churn", "dlsym", EMULATED, .hits = 2000,
     .options = {"--record", recording}},
    {"copies_pass_through", "copies", "dlsym", DEFAULT, .hits = 0},
    {"fast_copies_by_dlsym", "copies", "dlsym", EMULATED, .staged = 12, .options = {"--fast-copy"}},
    {"fast_copies_by_lookup", "copies", "lookup", DEFAULT | GPU, .staged = 12,
     .options = {"--fast-copy"}},
    {"a_free_after_the_driver_has_ended", "late_free", "dlsym", ANYWHERE, .hits = 1},
    {"a_fork_while_a_thread_allocates", "forking", "dlsym", ANYWHERE, .hits = 1},
    {"contexts_end_by_dlsym", "reset", "dlsym", EMULATED, .hits = 3},
    {"contexts_end_by_lookup", "reset", "lookup", ANYWHERE & ~OLD, .hits = 3},
    {"frees_from_foreign_contexts", "foreign_contexts", "dlsym", ANYWHERE, .hits = 2},
    {"captures_by_dlsym", "captures", "dlsym", EMULATED, .hits = 30},
    {"captures_by_lookup", "captures", "lookup", ANYWHERE & ~OLD, .hits = 30},
    {"captures_without_waiting", "captures", "dlsym", DEFAULT, .hits = 1, .options = {"--no-wait"}},
    {"bad_frees_change_nothing", "bad_frees", "dlsym", ANYWHERE, .hits = 1},
    {"a_free_waits_for_unrelated_work", "free_waits", "dlsym", ANYWHERE, .hits = 2},
    {"ipc_to_a_process_without_millpond", "ipc_export", "dlsym", GPU, .hits = 4},
    {"the_cache_counts_as_free", "memory_info", "dlsym", ANYWHERE, .hits = 20},
    {"running_out_by_dlsym", "running_out", "dlsym", EMULATED, .hits = 5},
    {"running_out_by_lookup", "running_out", "lookup", ANYWHERE & ~OLD, .hits = 5},
    {"running_out_without_waiting", "running_out", "dlsym", EMULATED, .options = {"--no-wait"}},
    {"the_limit_is_obeyed", "limit", "dlsym", EMULATED, .hits = 2, .options = {LIMIT_OPTION}},
    {"the_cache_stays_near_the_peak", "changing_sizes", "dlsym", EMULATED, .hits = 1},
    {"the_cache_stays_near_the_peak_without_waiting", "changing_sizes", "dlsym", DEFAULT | OLD,
     .hits = 1, .options = {"--no-wait"}},
    {"unused_memory_goes_back", "unused_memory", "dlsym", DEFAULT, .hits = 32,
     .needs_cache = true},
    {"a_free_covers_peers", "peer_work", "dlsym", MULTI, .hits = 1, .needs_cache = true},
    {"a_free_covers_peers_without_waiting", "peer_work", "dlsym", MULTI, .options = {"--no-wait"},
     .needs_cache = true},
    {"a_blocked_device_holds_up_no_other", "blocked_device", "dlsym", MULTI, .hits = 100},
    {"a_blocked_device_holds_up_no_pinned_free", "blocked_pinned", "dlsym", MULTI, .hits = 0},
    {"a_free_returns_at_once_and_reuse_waits", "gated_free", "dlsym", DEFAULT | GPU, .hits = 1,
     .options = {"--no-wait"}, .needs_cache = true},
    {"threads_churn", "churn", "dlsym", EMULATED, .hits = 2000},
    {"threads_churn_without_waiting", "churn", "dlsym", ANYWHERE, .hits = 2000,
     .options = {"--no-wait"}},
    {"two_threads_run_out_at_once", "two_run_out", "dlsym", EMULATED, .hits = 0},
    {"running_out_in_an_exit_handler", "running_out_at_exit", "dlsym", EMULATED, .hits = 0},
    {"running_out_waits_for_no_other_device", "running_out_beside_busy", "dlsym", MULTI, .hits = 0},
    {"a_waiting_free_spares_a_new_capture", "capture_during_free", "dlsym", MULTI,
     .needs_cache = true},
    {"a_waiting_free_holds_up_no_release", "release_during_free", "dlsym", MULTI, .hits = 0},
};
/* clang-format on */

/* Owns both texts. */
struct outcome {
    int status;
    char *transcript;
    char *errors;
};

static char *command = BUILT_COMMAND;
static char *program = BUILT_PROGRAM;

static struct outcome alone;
static struct outcome wrapped;

static int forget_outcomes(void **state)
{
    (void)state;
    free(alone.transcript);
    free(alone.errors);
    free(wrapped.transcript);
    free(wrapped.errors);
    alone = (struct outcome){0};
    wrapped = (struct outcome){0};
    return 0;
}

static char *read_and_close(FILE *file)
{
    assert_int_equal(fseek(file, 0, SEEK_END), 0);
    size_t bytes = (size_t)ftell(file);
    char *text = calloc(bytes + 1, 1);
    assert_non_null(text);
    rewind(file);
    assert_int_equal(fread(text, 1, bytes, file), bytes);
    fclose(file);
    return text;
}

static struct outcome run(char **arguments)
{
    FILE *transcript = tmpfile();
    FILE *errors = tmpfile();
    assert_true(transcript && errors);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, fileno(transcript), STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, fileno(errors), STDERR_FILENO);
    pid_t child = 0;
    int error = posix_spawn(&child, arguments[0], &actions, NULL, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error)
        fail_msg("cannot run %s: %s", arguments[0], strerror(error));
    struct outcome outcome = {0};
    assert_int_equal(waitpid(child, &outcome.status, 0), child);
    outcome.transcript = read_and_close(transcript);
    outcome.errors = read_and_close(errors);
    return outcome;
}

static struct outcome run_wrapped(const struct trial *trial)
{
    char *arguments[COUNT(trial->options) + 6] = {command, "run"};
    size_t count = 2;
    for (size_t i = 0; trial->options[i]; i++)
        arguments[count++] = trial->options[i];
    arguments[count++] = "--";
    arguments[count++] = program;
    arguments[count++] = trial->scenario;
    arguments[count] = trial->route;
    return run(arguments);
}

static int line_length(const char *line)
{
    return (int)strcspn(line, "\n");
}

static const char *next_line(const char *line)
{
    line += line_length(line);
    return *line ? line + 1 : line;
}

/* Prints the lines around the one that starts at `line`. */
static void print_around(const char *text, const char *line)
{
    const char *start = line;
    for (int passed = 0; start > text && passed < LINES_BEFORE;) {
        start--;
        passed += start == text || start[-1] == '\n';
    }
    for (int after = 0; *start && after <= LINES_AFTER; start = next_line(start)) {
        print_error("  %c %.*s\n", start == line ? '>' : ' ', line_length(start), start);
        after += start >= line;
    }
}

static void print_failure(const char *how, const struct outcome *outcome)
{
    if (outcome->status == 0)
        return;
    bool was_killed = WIFSIGNALED(outcome->status);
    print_error("%s, the program ended with %s %d after:\n", how, was_killed ? "signal" : "code",
                was_killed ? WTERMSIG(outcome->status) : WEXITSTATUS(outcome->status));
    print_around(outcome->transcript, strchr(outcome->transcript, '\0'));
    fputs(outcome->errors, stderr);
}

static size_t print_differences(void)
{
    size_t count = 0;
    const char *left = alone.transcript;
    const char *right = wrapped.transcript;
    for (size_t number = 1; *left || *right; number++) {
        int length = line_length(left);
        bool differs = length != line_length(right) || memcmp(left, right, (size_t)length) != 0;
        if (differs && count == 0) {
            print_error("Line %zu, alone:\n", number);
            print_around(alone.transcript, left);
            print_error("Under millpond run:\n");
            print_around(wrapped.transcript, right);
        } else if (differs && count < DIFFERENCES_SHOWN) {
            print_error("Line %zu: \"%.*s\" became \"%.*s\"\n", number, length, left,
                        line_length(right), right);
        }
        count += differs;
        left = next_line(left);
        right = next_line(right);
    }
    return count;
}

/* The first number of the exit line, whose digits may be grouped by commas. */
static unsigned long served_from_cache(void)
{
    const char *at = strstr(wrapped.errors, "from the cache");
    if (!at)
        return 0;
    while (at > wrapped.errors && at[-1] != '\n')
        at--;
    unsigned long hits = 0;
    for (at += strcspn(at, "0123456789"); *at && strchr("0123456789,", *at); at++)
        hits = *at == ',' ? hits : hits * 10 + (unsigned long)(*at - '0');
    return hits;
}

static unsigned long staged_copies(void)
{
    const char *at = strstr(wrapped.errors, "staged ");
    return at ? strtoul(at + strlen("staged "), NULL, 10) : 0;
}

static void play(void **state)
{
    const struct trial *trial = *state;
    if (!trial->needs_cache) {
        alone = run((char *[]){program, trial->scenario, trial->route, NULL});
        print_failure("Alone", &alone);
    }
    wrapped = run_wrapped(trial);
    print_failure("Under millpond run", &wrapped);
    if (!trial->needs_cache)
        assert_int_equal(print_differences(), 0);
    assert_int_equal(alone.status, 0);
    assert_int_equal(wrapped.status, 0);
    if (served_from_cache() < trial->hits)
        fail_msg("the cache should have served %lu calls: %s", trial->hits, wrapped.errors);
    if (trial->staged ? staged_copies() < trial->staged : staged_copies() > 0)
        fail_msg("%lu copies should have been staged: %s", trial->staged, wrapped.errors);
}

static void a_late_free_never_spoils_the_exit(void **state)
{
    const struct trial trial = {.scenario = "late_free", .route = "dlsym"};
    for (int i = 0; i < EXIT_RUNS; i++) {
        forget_outcomes(state);
        wrapped = run_wrapped(&trial);
        print_failure("Under millpond run", &wrapped);
        assert_int_equal(wrapped.status, 0);
    }
}

static unsigned find_driver(const char *name)
{
    static const char *const names[] = {"default", "multi", "cuda12", "old", "gpu"};
    for (unsigned i = 0; i < COUNT(names); i++) {
        if (strcmp(name, names[i]) == 0)
            return 1U << i;
    }
    return 0;
}

static char *variable_or(const char *name, char *otherwise)
{
    char *value = getenv(name);
    return value ? value : otherwise;
}

int main(int argc, char **argv)
{
    unsigned driver = argc == 2 || argc == 3 ? find_driver(argv[1]) : 0;
    if (!driver) {
        fprintf(stderr, "Usage: %s gpu|default|multi|cuda12|old [PATTERN]\n", argv[0]);
        return EXIT_FAILURE;
    }
    if (argc == 3)
        cmocka_set_test_filter(argv[2]);
    if (driver != GPU)
        setenv("MILLPOND_EMULATOR_PROFILE", argv[1], 1);
    setenv(PLAIN_LIBRARY_PATH, variable_or("LD_LIBRARY_PATH", ""), 1);
    command = variable_or("DROPIN_TEST_COMMAND", command);
    program = variable_or("DROPIN_TEST_PROGRAM", program);

    struct CMUnitTest tests[COUNT(trials) + 1];
    size_t count = 0;
    for (size_t i = 0; i < COUNT(trials); i++) {
        if (trials[i].drivers & driver)
            tests[count++] =
                (struct CMUnitTest){trials[i].name, play, NULL, forget_outcomes, &trials[i]};
    }
    if (driver == DEFAULT)
        tests[count++] = (struct CMUnitTest)cmocka_unit_test_teardown(
            a_late_free_never_spoils_the_exit, forget_outcomes);
    close(mkstemp(recording));
    int failures = _cmocka_run_group_tests(argv[1], tests, count, NULL, NULL);
    unlink(recording);
    return failures;
}
