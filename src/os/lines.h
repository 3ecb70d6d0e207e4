/* How each platform finds a call's function and source line, for mp_os_name_call. */
#ifndef MILLPOND_OS_LINES_H
#define MILLPOND_OS_LINES_H

#include "os/process.h"

#define MP_LINE_CAPACITY 512

struct mp_os_source {
    char function[MP_LINE_CAPACITY];
    /* As FILE:NUMBER. */
    char line[MP_LINE_CAPACITY];
};

/* Both texts start as "", and one that cannot be found out stays so. */
void mp_os_look_up(const struct mp_os_module *module, uint64_t call, struct mp_os_source *source);

#endif
