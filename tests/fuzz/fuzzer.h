/*
 * What the fuzzers share. They state their expectations with the test runner's macros, but are
 * linked without the runner: here a failure aborts, so that libFuzzer keeps the input.
 */
#ifndef MILLPOND_TESTS_FUZZER_H
#define MILLPOND_TESTS_FUZZER_H

#include "support/runner.h"
#include "trace/problem.h"

#include <stdio.h>

/* Each fuzzer defines this. It returns 0. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Makes the emulator this process's driver, so that no fuzzer ever reaches a GPU. */
void load_emulator(void);

/* The bytes must outlive the file. */
FILE *file_reading(const uint8_t *data, size_t size);

/* Collects what is written to `file`. After output_close the caller frees the text. */
struct output {
    FILE *file;
    char *text;
    size_t length;
};

void output_open(struct output *output);
void output_close(struct output *output);

/* Expects UTF-8 with nothing but line ends that could move a terminal's cursor. */
void expect_safe_text(const char *text);

/* Expects that a refusal has a cause, and one that is safe to print. */
void expect_cause(const struct mp_problem *problem);

#endif
