/* What the tests of replay share. A helper that cannot do its job fails the test. */
#ifndef MILLPOND_TESTS_REPLAY_SUPPORT_H
#define MILLPOND_TESTS_REPLAY_SUPPORT_H

#include "os/size.h"
#include "support/texts.h"
#include "trace/trace.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define HEADER "op,id,bytes,stream\n"

/* Whether the test must find a GPU, or else the emulator. */
extern bool expects_gpu;

/* Sets expects_gpu from the program's one argument, and clears the user's Millpond options. */
bool choose_driver(int argument_count, char **arguments);

bool try_reading(const char *bytes, size_t length, struct mp_trace *trace,
                 struct mp_problem *problem);
struct mp_trace read_trace(const char *text);

struct run {
    /* The arguments, up to the first NULL. */
    const char *arguments[8];
    /* NULL, or what the command reads from a pipe. It must fit in the pipe's buffer. */
    const char *input;
    /* Each NULL, or NAME=VALUE. */
    const char *variables[2];

    char output[4096];
    char errors[4096];
};

/* Runs `millpond`, which must exit with `status`. */
void run_command(struct run *run, int status);

/* Fails unless the run printed JSON, and used the driver that the test expects. */
void assert_expected_driver(const struct run *run);

/* The first value under `key` in the run's JSON, which must be a whole number. */
uint64_t json_integer(const struct run *run, const char *key);

#endif
