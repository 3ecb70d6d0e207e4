/* Signals, job control and the terminal. */
#include "support.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define TEXT_OF(number) #number
#define TEXT(number) TEXT_OF(number)

/* The test's side of a pseudo-terminal. */
static int terminal;

static int read_number(struct run *run)
{
    char line[32];
    assert_non_null(fgets(line, sizeof line, run->output_pipe));
    return (int)strtol(line, NULL, 10);
}

/* Returns once the program is listening. */
static void start_listener(struct run *run, void (*prepare)(void))
{
    *run = (struct run){.arguments = {PROBE, "listen"}, .prepare = prepare};
    start_run(run);
    read_number(run);
}

static void end_listener(struct run *run)
{
    kill(run->wrapper, SIGTERM);
    expect_exit(run, 0);
}

static void expect_stop(const struct run *run, int number)
{
    int status = 0;
    assert_int_equal(waitpid(run->wrapper, &status, WUNTRACED), run->wrapper);
    assert_true(WIFSTOPPED(status));
    assert_int_equal(WSTOPSIG(status), number);
}

static void signals_to_the_wrapper_reach_the_program(void **state)
{
    (void)state;
    const int numbers[] = {SIGHUP, SIGINT, SIGQUIT, SIGUSR1, SIGALRM, SIGWINCH, SIGRTMIN + 1};
    struct run run;
    start_listener(&run, NULL);
    for (size_t i = 0; i < COUNT(numbers); i++) {
        kill(run.wrapper, numbers[i]);
        assert_int_equal(read_number(&run), numbers[i]);
    }
    end_listener(&run);
    assert_string_equal(run.output, "");
}

static void the_wrapper_dies_as_the_program_did(void **state)
{
    (void)state;
    static const char *const numbers[] = {TEXT(SIGTERM), TEXT(SIGKILL), TEXT(SIGQUIT),
                                          TEXT(SIGPIPE)};
    for (size_t i = 0; i < COUNT(numbers); i++) {
        struct run run = {.arguments = {PROBE, "die", numbers[i]}};
        start_run(&run);
        int ending = finish_run(&run);
        assert_true(WIFSIGNALED(ending) && !WCOREDUMP(ending));
        assert_int_equal(WTERMSIG(ending), strtol(numbers[i], NULL, 10));
        assert_contains(run.errors, "millpond: nothing was intercepted");
    }
}

/* The output ends only once the program is gone. */
static void killing_the_wrapper_kills_the_program(void **state)
{
    (void)state;
    struct run run;
    start_listener(&run, NULL);
    kill(run.wrapper, SIGKILL);
    assert_int_equal(WTERMSIG(finish_run(&run)), SIGKILL);
}

static void ignore_and_block_some(void)
{
    signal(SIGHUP, SIG_IGN);
    signal(SIGCHLD, SIG_IGN);
    sigset_t mask;
    sigemptyset(&mask);
    sigaddset(&mask, SIGUSR1);
    sigprocmask(SIG_SETMASK, &mask, NULL);
}

static void ignored_and_blocked_signals_stay_so(void **state)
{
    (void)state;
    struct run run = {
        .arguments = {PROBE, "describe", TEXT(SIGHUP), TEXT(SIGCHLD), TEXT(SIGUSR1), TEXT(SIGINT)},
        .prepare = ignore_and_block_some};
    run_command(&run, 0);
    assert_string_equal(run.output, "ignored open\nignored open\ndefault blocked\ndefault open\n");
}

static void become_job(void)
{
    setpgid(0, 0);
}

static void the_wrapper_stops_and_continues_with_the_program(void **state)
{
    (void)state;
    struct run run;
    start_listener(&run, become_job);
    for (int i = 0; i < 2; i++) {
        kill(run.wrapper, SIGTSTP);
        expect_stop(&run, SIGTSTP);
        kill(run.wrapper, SIGCONT);
        assert_int_equal(read_number(&run), SIGCONT);
    }
    end_listener(&run);
}

static void lead_a_session(void)
{
    const char *name = ptsname(terminal);
    if (!name || setsid() < 0 || open(name, O_RDWR) < 0)
        _exit(1);
}

static void start_on_terminal(struct run *run)
{
    terminal = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
    assert_true(terminal >= 0 && grantpt(terminal) == 0 && unlockpt(terminal) == 0);
    start_listener(run, lead_a_session);
}

/* The wrapper is held until the program has taken its own, or a second would merge with it. */
static void control_c_arrives_once(void **state)
{
    (void)state;
    struct run run;
    start_on_terminal(&run);
    kill(run.wrapper, SIGSTOP);
    expect_stop(&run, SIGSTOP);
    assert_int_equal(write(terminal, "\003", 1), 1);
    assert_int_equal(read_number(&run), SIGINT);
    kill(run.wrapper, SIGCONT);
    assert_int_equal(read_number(&run), SIGCONT);
    end_listener(&run);
    close(terminal);
}

static void a_hang_up_reaches_the_program_through_the_leader(void **state)
{
    (void)state;
    struct run run;
    start_on_terminal(&run);
    close(terminal);
    assert_int_equal(read_number(&run), SIGHUP);
    end_listener(&run);
}

static void quiet_leaves_no_wrapper_and_no_line(void **state)
{
    (void)state;
    struct run run = {.arguments = {"--quiet", PROBE, "listen"}};
    start_run(&run);
    assert_int_equal(read_number(&run), run.wrapper);
    end_listener(&run);
    assert_string_equal(run.errors, "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(signals_to_the_wrapper_reach_the_program),
        TEST(the_wrapper_dies_as_the_program_did),
        TEST(killing_the_wrapper_kills_the_program),
        TEST(ignored_and_blocked_signals_stay_so),
        TEST(the_wrapper_stops_and_continues_with_the_program),
        TEST(control_c_arrives_once),
        TEST(a_hang_up_reaches_the_program_through_the_leader),
        TEST(quiet_leaves_no_wrapper_and_no_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
