/* What the tests of doctor share. A helper that cannot do its job fails the test. */
#ifndef MILLPOND_TESTS_DOCTOR_SUPPORT_H
#define MILLPOND_TESTS_DOCTOR_SUPPORT_H

#include "cli/doctor_exam.h"
#include "support/texts.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define OUTPUT_BYTES 16384

/* Clears the user's Millpond options. */
void clear_variables(void);

struct run {
    /* The arguments after `doctor`, up to the first NULL. */
    const char *arguments[4];
    /* Each NULL, or NAME=VALUE. */
    const char *variables[2];

    char output[OUTPUT_BYTES];
    char errors[OUTPUT_BYTES];
};

/* Runs `millpond doctor`, which must exit with `status`. */
void run_doctor(struct run *run, int status);

/* The same with --json. The output is then flattened. */
void run_doctor_json(struct run *run, int status);

/* Reads a file from its start into OUTPUT_BYTES of text, and closes it. */
void collect(FILE *file, char *text);

/*
 * Fails unless `text` is valid JSON, and replaces it with a line for each value, between newlines:
 * .devices.0.name="H200"
 */
void flatten_json(char *text);

/* Fails unless flattened JSON has this line. */
MP_PRINTF(2, 3) void assert_line(const char *lines, const char *format, ...);

/* Whether each of a memory's six speeds is a number, or else each is null. */
void assert_speeds(const char *lines, const char *memory, bool are_measured);

#endif
