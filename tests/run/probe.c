/* The program that the tests wrap. Its first argument names what it does. */
#include "driver/driver.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static int number(const char *text)
{
    return (int)strtol(text, NULL, 10);
}

/* COUNT [DRIVER]: allocates and frees one size, so all but the first can come from the cache. */
static int allocate(char **arguments)
{
    CUcontext context = NULL;
    if (mp_driver_open(arguments[1]) != MILLPOND_OK || mp_cuda.primary_retain(&context, 0) != 0 ||
        mp_cuda.context_push(context) != 0)
        return 1;
    for (int i = 0; i < number(arguments[0]); i++) {
        CUdeviceptr block = 0;
        if (mp_cuda.mem_alloc(&block, 4096) != 0 || mp_cuda.mem_free(block) != 0)
            return 1;
    }
    return 0;
}

/* PROGRAM...: runs it twice. */
static int twice(char **arguments)
{
    for (int i = 0; i < 2; i++) {
        pid_t child = fork();
        if (child == 0) {
            execv(arguments[0], arguments);
            _exit(1);
        }
        int ending = 0;
        if (child < 0 || waitpid(child, &ending, 0) != child || ending != 0)
            return 1;
    }
    return 0;
}

/* STATUS */
static int exit_with(char **arguments)
{
    return number(arguments[0]);
}

/* SIGNAL */
static int die(char **arguments)
{
    prctl(PR_SET_DUMPABLE, 0);
    return raise(number(arguments[0]));
}

/* NAME...: prints each variable on a line. */
static int print_variables(char **arguments)
{
    for (; *arguments; arguments++) {
        const char *value = getenv(*arguments);
        puts(value ? value : "unset");
    }
    return 0;
}

/* WORD...: prints the words on standard error, and copies its input to its output. */
static int echo(char **arguments)
{
    for (; *arguments; arguments++)
        fprintf(stderr, "[%s]", *arguments);
    for (int byte = getchar(); byte != EOF; byte = getchar())
        putchar(byte);
    return 0;
}

/* FILE: writes to an inherited descriptor and closes it, then waits for the end of its input. */
static int hang_up(char **arguments)
{
    int file = number(arguments[0]);
    return write(file, "bye", 3) != 3 || close(file) != 0 || getchar() != EOF;
}

/* SIGNAL...: prints how each was inherited. */
static int describe(char **arguments)
{
    sigset_t mask;
    sigprocmask(SIG_BLOCK, NULL, &mask);
    for (; *arguments; arguments++) {
        struct sigaction action;
        sigaction(number(*arguments), NULL, &action);
        printf("%s %s\n", action.sa_handler == SIG_IGN ? "ignored" : "default",
               sigismember(&mask, number(*arguments)) ? "blocked" : "open");
    }
    return 0;
}

/* Prints its process id, then the number of each signal up to SIGTERM. SIGTSTP stops it. */
static int listen_for_signals(char **arguments)
{
    (void)arguments;
    sigset_t signals;
    sigfillset(&signals);
    sigdelset(&signals, SIGTSTP);
    sigprocmask(SIG_SETMASK, &signals, NULL);
    int value = getpid();
    for (;;) {
        printf("%d\n", value);
        fflush(stdout);
        if (sigwait(&signals, &value) != 0 || value == SIGTERM)
            return 0;
    }
}

int main(int argument_count, char **arguments)
{
    static const struct {
        const char *name;
        int (*run)(char **arguments);
    } modes[] = {
        {"allocate", allocate}, {"twice", twice},           {"exit", exit_with},
        {"die", die},           {"print", print_variables}, {"echo", echo},
        {"hang-up", hang_up},   {"describe", describe},     {"listen", listen_for_signals},
    };
    for (size_t i = 0; argument_count > 1 && i < sizeof modes / sizeof *modes; i++) {
        if (strcmp(arguments[1], modes[i].name) == 0)
            return modes[i].run(arguments + 2);
    }
    return 2;
}
