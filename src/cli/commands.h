/* The commands. Each is given the arguments from its own name up to a NULL. */
#ifndef MILLPOND_CLI_COMMANDS_H
#define MILLPOND_CLI_COMMANDS_H

enum mp_exit {
    MP_EXIT_OK = 0,
    MP_EXIT_OUT_OF_MEMORY = 1,
    /* A bad argument, variable or file. */
    MP_EXIT_BAD_INPUT = 2,
    MP_EXIT_FAILED = 3
};

enum mp_exit mp_replay_command(char **arguments);

#endif
