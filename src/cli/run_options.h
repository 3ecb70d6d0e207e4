/* The arguments of `millpond run`. */
#ifndef MILLPOND_CLI_RUN_OPTIONS_H
#define MILLPOND_CLI_RUN_OPTIONS_H

#include <stdbool.h>
#include <stdint.h>

struct mp_run_options {
    /* The program and its arguments, up to a NULL. */
    char **program;
    /* A file, or NULL. */
    const char *record;
    uint64_t limit_bytes;
    bool has_limit;
    bool no_wait;
    bool fast_copy;
    bool check;
    bool quiet;
    bool help;
};

extern const char mp_run_help[];

/* On failure, says why on standard error. */
bool mp_run_options_parse(char **arguments, struct mp_run_options *options);

#endif
