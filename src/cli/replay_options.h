/* The arguments of `millpond replay`. */
#ifndef MILLPOND_CLI_REPLAY_OPTIONS_H
#define MILLPOND_CLI_REPLAY_OPTIONS_H

#include <stdbool.h>
#include <stdint.h>

struct mp_replay_options {
    /* "-" is standard input. */
    const char *path;
    /* 0 if not given. */
    uint64_t limit_bytes;
    uint64_t scale;
    uint64_t repeats;
    bool verify;
    bool json;
    bool help;
};

extern const char mp_replay_help[];

/* Says on standard error what is wrong, if anything is. */
bool mp_replay_options_parse(char **arguments, struct mp_replay_options *options);

#endif
