/* The command line of `millpond doctor`. */
#ifndef MILLPOND_CLI_DOCTOR_OPTIONS_H
#define MILLPOND_CLI_DOCTOR_OPTIONS_H

#include <stdbool.h>

struct mp_doctor_options {
    int device;
    bool json;
    bool help;
};

extern const char mp_doctor_help[];

/* Returns false after saying on standard error what is wrong. */
bool mp_doctor_options_parse(char **arguments, struct mp_doctor_options *options);

#endif
