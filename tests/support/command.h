/* Runs the `millpond` command of this build. */
#ifndef MILLPOND_TESTS_COMMAND_H
#define MILLPOND_TESTS_COMMAND_H

#include <stdio.h>

struct command {
    /* Those after the command's name, up to a NULL. */
    const char *const *arguments;
    /* Each NULL, or NAME=VALUE. LD_LIBRARY_PATH names the driver's folder on Windows too. */
    const char *variables[2];
    /* NULL, or what it reads from a pipe. It must fit in the pipe's buffer. */
    const char *input;
    FILE *output;
    FILE *errors;
};

/* Returns its exit status, or -1 if it did not start or was killed. */
int command_run(const struct command *command);

#endif
