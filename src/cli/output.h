/* Checks on the files that commands write. */
#ifndef MILLPOND_CLI_OUTPUT_H
#define MILLPOND_CLI_OUTPUT_H

#include "cli/path.h"
#include "trace/problem.h"

#include <stdint.h>

/* Both fail if the file cannot be written, and change nothing. */
/* A recording may replace only a recording, or an empty file. */
bool mp_output_check_recording(const char *path, struct mp_problem *problem);
/* A page or a trace may replace anything but a recording. */
bool mp_output_check_form(const char *path, struct mp_problem *problem);

/* The folder must exist, but the file need not. */
bool mp_output_absolute(const char *name, struct mp_path *path, struct mp_problem *problem);

/* Whether two names are of one file, or will be. */
bool mp_output_is_same(const char *first, const char *second);

/* The run in a recording's preamble, or 0 for any other file. */
uint64_t mp_output_run(const char *path);

#endif
