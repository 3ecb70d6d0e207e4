/* The commands. Each is given the arguments from its own name up to a NULL. */
#ifndef MILLPOND_CLI_COMMANDS_H
#define MILLPOND_CLI_COMMANDS_H

enum mp_exit {
    MP_EXIT_OK = 0,
    MP_EXIT_OUT_OF_MEMORY = 1,
    /* A bad argument, variable or file. */
    MP_EXIT_BAD_INPUT = 2,
    MP_EXIT_FAILED = 3,
    /* The program succeeded, but `millpond run --check` has findings. */
    MP_EXIT_FINDINGS = 124,
    /* A command that runs a program exits as the program did, or else with one of these. */
    MP_EXIT_WRAPPER_FAILED = 125,
    MP_EXIT_CANNOT_EXECUTE = 126,
    MP_EXIT_NOT_FOUND = 127
};

enum mp_exit mp_run_command(char **arguments);
enum mp_exit mp_explain_command(char **arguments);
enum mp_exit mp_report_command(char **arguments);
enum mp_exit mp_diff_command(char **arguments);
enum mp_exit mp_replay_command(char **arguments);
enum mp_exit mp_cost_command(char **arguments);
enum mp_exit mp_doctor_command(char **arguments);

#endif
