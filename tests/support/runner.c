/* A supervisor that never touches CUDA starts workers, which run the tests under cmocka. */
#include "support/runner.h"

#include "support/fixture.h"
#include "support/process.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MAX_TESTS 256
#define WATCHDOG_SECONDS (SANITIZED ? 120 : 40)

struct test {
    const char *name;
    void (*body)(void);
    enum test_kind kind;
};

/* In memory that the worker shares with the supervisor, which reads it once the worker is gone. */
struct progress {
    size_t current;
    size_t skipped;
    bool unfinished;
    bool retired;
};

static struct test tests[MAX_TESTS];
static size_t test_count;
static struct progress *progress;
static _Thread_local bool under_cmocka;

void test_add(const char *name, void (*body)(void), enum test_kind kind)
{
    if (test_count == MAX_TESTS)
        abort();
    tests[test_count++] = (struct test){name, body, kind};
}

void fail_at(const char *file, int line, const char *format, ...)
{
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    fprintf(stderr, "%s:%d: %s\n", file, line, text);
    fflush(stderr);
    if (under_cmocka)
        _fail(file, line);
    _exit(EXIT_FAILURE);
}

void expect_order_at(const char *file, int line, const char *claim, uint64_t a, char order,
                     uint64_t b)
{
    if (order == '=' ? a != b : a > b)
        fail_at(file, line, "expected %s, but they are %" PRIu64 " and %" PRIu64, claim, a, b);
}

void skip_unless(bool condition)
{
    if (condition)
        return;
    fixture_end();
    progress->unfinished = false;
    progress->skipped++;
    skip();
}

void retire_process(void)
{
    progress->retired = true;
}

void set_watchdog(unsigned seconds)
{
    process_set_alarm(seconds);
}

uint64_t setting(const char *variable, uint64_t fallback)
{
    const char *text = getenv(variable);
    if (!text)
        return fallback;
    char *end = NULL;
    uint64_t value = strtoull(text, &end, 10);
    expect(end != text && !*end, "%s=%s is not a number", variable, text);
    return value;
}

static void be_child(process_body body, const void *argument)
{
    under_cmocka = false;
    set_watchdog(WATCHDOG_SECONDS);
    body(argument);
    exit(EXIT_SUCCESS);
}

pid_t child_start(void (*body)(const void *), const void *argument)
{
    fflush(NULL);
    pid_t child = process_start(be_child, body, argument);
    expect(child >= 0, "cannot start a process");
    return child;
}

void child_expect_success(pid_t child)
{
    const char *ending = process_wait(child);
    expect(!ending, "child process: %s", ending);
}

/* cmocka has reported a test by the time it sets up the next, so this is the place to leave. */
static int leave_if_spent(void **state)
{
    (void)state;
    if (progress->unfinished)
        _exit(EXIT_FAILURE);
    if (progress->retired)
        exit(EXIT_SUCCESS);
    return 0;
}

static void run_one(void **state)
{
    const struct test *test = *state;
    progress->current = (size_t)(test - tests);
    progress->unfinished = true;
    set_watchdog(WATCHDOG_SECONDS);
    if (test->kind != TEST_KIND_ALONE)
        fixture_begin(test->kind);
    test->body();
    fixture_end();
    progress->unfinished = false;
}

/* Runs one test that needs a process of its own, or all up to the next such test. */
static void work(const void *first_test)
{
    static struct CMUnitTest group[MAX_TESTS];
    size_t first = *(const size_t *)first_test;
    size_t count = 0;
    for (size_t i = first; i < test_count; i++) {
        if (i > first && (tests[i].kind == TEST_KIND_ALONE || tests[first].kind == TEST_KIND_ALONE))
            break;
        group[count++] = (struct CMUnitTest){.name = tests[i].name,
                                             .test_func = run_one,
                                             .setup_func = leave_if_spent,
                                             .initial_state = &tests[i]};
    }
    under_cmocka = true;
    if (_cmocka_run_group_tests("millpond", group, count, NULL, NULL) != 0)
        _exit(EXIT_FAILURE);
    under_cmocka = false;
}

static bool is_chosen(const char *name, char **parts)
{
    bool restricted = false;
    bool named = false;
    for (; *parts; parts++) {
        if (**parts != '-') {
            restricted = true;
            named |= strstr(name, *parts) != NULL;
        } else if (strstr(name, *parts + 1)) {
            return false;
        }
    }
    return named || !restricted;
}

/* Tests that share a process come first, so that they need only one. */
static void choose_tests(char **parts)
{
    static struct test alone[MAX_TESTS];
    size_t alone_count = 0;
    size_t shared_count = 0;
    for (size_t i = 0; i < test_count; i++) {
        if (!is_chosen(tests[i].name, parts))
            continue;
        if (tests[i].kind == TEST_KIND_ALONE)
            alone[alone_count++] = tests[i];
        else
            tests[shared_count++] = tests[i];
    }
    memcpy(&tests[shared_count], alone, alone_count * sizeof *alone);
    test_count = shared_count + alone_count;
}

static size_t supervise(void)
{
    static char failures[MAX_TESTS][160];
    size_t failure_count = 0;
    for (size_t next = 0; next < test_count; next = progress->current + 1) {
        *progress = (struct progress){.current = next, .skipped = progress->skipped};
        const char *ending = process_wait(child_start(work, &next));
        if (ending || progress->unfinished)
            snprintf(failures[failure_count++], sizeof *failures, "%s%s: %s",
                     progress->unfinished ? "" : "the exit after ", tests[progress->current].name,
                     ending ? ending : "exited");
    }
    printf("\n%zu tests, %zu skipped, %zu failed\n", test_count, progress->skipped, failure_count);
    for (size_t i = 0; i < failure_count; i++)
        printf("FAILED %s\n", failures[i]);
    return failure_count;
}

static void clear_variables(void)
{
    /* Streams that share a hardware queue wait at each other's gates, which hides races. */
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "32", 0);
    unsetenv("MILLPOND_LIMIT");
    unsetenv("MILLPOND_PEER_ACCESS");
    unsetenv("MILLPOND_HOST_LIMIT");
    unsetenv("MILLPOND_HOST_KIND");
    unsetenv("MILLPOND_COPY_THREADS");
    unsetenv("MILLPOND_RECORD");
}

int main(int count, char **arguments)
{
    (void)count;
    setvbuf(stdout, NULL, _IONBF, 0);
    progress = process_share(sizeof *progress);
    expect(progress, "cannot map shared memory");
    choose_tests(arguments + 1);
    process_resume();
    clear_variables();
    expect(test_count > 0, "no test matches");
    return supervise() == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
