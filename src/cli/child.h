/* Runs a program so that whoever started this process can treat it as the program. */
#ifndef MILLPOND_CLI_CHILD_H
#define MILLPOND_CLI_CHILD_H

#include "cli/commands.h"
#include "trace/problem.h"

#include <signal.h>
#include <stdint.h>

/* Set the first three fields and zero the rest. */
struct mp_child {
    /* With its arguments, up to a NULL. */
    char **program;
    bool keeps_output;
    /* In nanoseconds; 0 for ever. A program that may be left running also survives the wrapper. */
    uint64_t patience;

    pid_t pid;
    bool is_running;
    /* Its wait status, once it is not running. */
    int ending;
    /* What the wrapper changes for itself and the program must inherit unchanged. */
    sigset_t mask;
    struct sigaction on_child;
};

/* Becomes the program, found as a shell would find it. Returns only on failure. */
enum mp_exit mp_child_become(char **program, struct mp_problem *problem);

/*
 * Runs the program and passes signals on to it. Returns MP_EXIT_OK if it ran. This process is left
 * with all signals blocked, and with only standard error open, and standard output if it is kept.
 */
enum mp_exit mp_child_run(struct mp_child *child, struct mp_problem *problem);

/*
 * After a run: drops the signals that were for the program, and lets later ones end this process.
 */
void mp_child_allow_interruption(const struct mp_child *child);

/* Looks again, and sets `ending` if a program that was left running has ended since. */
bool mp_child_is_still_running(struct mp_child *child);

/* Dies of the signal that the program died of, or returns the program's exit status. */
enum mp_exit mp_child_end_alike(int ending);

#endif
