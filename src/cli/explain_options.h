/* The arguments of `millpond explain`. */
#ifndef MILLPOND_CLI_EXPLAIN_OPTIONS_H
#define MILLPOND_CLI_EXPLAIN_OPTIONS_H

#include "cli/forms.h"

struct mp_explain_options {
    /* The program and its arguments, up to a NULL. */
    char **program;
    /* NULL for the default. */
    const char *recording;
    /* In nanoseconds; 0 for as long as the program runs. */
    uint64_t duration;
    struct mp_forms forms;
    bool help;
};

extern const char mp_explain_help[];

/* On failure, says why on standard error. */
bool mp_explain_options_parse(char **arguments, struct mp_explain_options *options);

#endif
