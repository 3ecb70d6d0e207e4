/*
 * What the tests of run share. Each test works in a scratch folder of its own, which holds a copy
 * of the build and a TMPDIR. A helper that cannot do its job fails the test.
 */
#ifndef MILLPOND_TESTS_RUN_SUPPORT_H
#define MILLPOND_TESTS_RUN_SUPPORT_H

#include "cli/path.h"
#include "support/texts.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/types.h>

#include <cmocka.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define TEST(name) cmocka_unit_test_setup_teardown(name, enter_scratch, leave_scratch)

/* From the scratch folder, which is the working folder. */
#define COMMAND "my install/bin/millpond"
#define DROPIN "my install/lib/millpond/dropin/libcuda.so.1"
#define DRIVER_FOLDER "my driver"
#define DRIVER "my driver/libcuda.so.1"
#define PROBE "./my probe"
#define TEMPORARY "temporary"

int enter_scratch(void **state);
int leave_scratch(void **state);

struct mp_path in_scratch(const char *name);
void copy_file(const char *source, const char *destination);
void remove_tree(const char *folder);

struct run {
    /* What follows `millpond run`, up to the first NULL. */
    const char *arguments[12];
    /* Each NULL, or NAME=VALUE. */
    const char *variables[2];
    /* NULL, or called in the new process before it becomes the command. */
    void (*prepare)(void);

    pid_t wrapper;
    FILE *input_pipe;
    FILE *output_pipe;
    FILE *errors_file;
    char output[4096];
    char errors[4096];
};

void start_run(struct run *run);

/* Ends the run's input, collects the rest of its output, and returns its wait status. */
int finish_run(struct run *run);

/* Finishes a run, which must exit with `status`. */
void expect_exit(struct run *run, int status);

void run_command(struct run *run, int status);

#endif
