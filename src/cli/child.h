/* Runs a program so that whoever started this process can treat it as the program. */
#ifndef MILLPOND_CLI_CHILD_H
#define MILLPOND_CLI_CHILD_H

#include "cli/commands.h"
#include "trace/problem.h"

/* Becomes the program, found as a shell would find it. Returns only on failure. */
enum mp_exit mp_child_become(char **program, struct mp_problem *problem);

/*
 * Runs the program and passes signals on to it. Returns MP_EXIT_OK, and its wait status in
 * *ending, if it ran. This process is left with all signals blocked and only standard error open.
 */
enum mp_exit mp_child_run(char **program, int *ending, struct mp_problem *problem);

/* Dies of the signal that the program died of, or returns the program's exit status. */
enum mp_exit mp_child_end_alike(int ending);

#endif
