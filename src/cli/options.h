/* What the commands' option parsers share. */
#ifndef MILLPOND_CLI_OPTIONS_H
#define MILLPOND_CLI_OPTIONS_H

#include "trace/problem.h"

/*
 * Returns the value of `NAME VALUE` or `NAME=VALUE` at *next, "" if it is missing, or NULL if the
 * option is not NAME. Leaves *next at the last argument that it used.
 */
const char *mp_option_value(char ***next, const char *name);

bool mp_option_is_help(const char *argument);

/* Whether the options before a program go on. `argument` is NULL after the last. */
bool mp_option_precedes_program(const char *argument);

/* Finds the program at the end of its options. Only a call for help may lack one. */
bool mp_option_program(const char *command, char **next, bool help, char ***program);

/* Fails if the value is missing, or is the next option or the `--` before a program. */
bool mp_option_is_file(const char *option, const char *value, struct mp_problem *problem);

/* These write a line on standard error. */

/* The cause, then `argument` in quotes unless it is NULL, then where help is. Returns false. */
bool mp_print_misuse(const char *command, const char *cause, const char *argument);
void mp_print_failure(const char *command, const char *cause);

#endif
