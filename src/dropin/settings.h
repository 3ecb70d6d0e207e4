/* Whether the drop-in is at work in this process, and what `millpond run` has asked of it. */
#ifndef MILLPOND_DROPIN_SETTINGS_H
#define MILLPOND_DROPIN_SETTINGS_H

#include "dropin/contract.h"

#include <stdbool.h>

struct mp_settings {
    bool no_wait;
    bool fast_copy;
    bool only_observes;
    bool checks;
    uint64_t limit_bytes;
    uint64_t run;
    uint64_t record_until;
    /* Shared with the command, or this process's own if it cannot reach those. */
    struct mp_run_counters *counters;
};

/* Written before mp_dropin_is_on becomes true. */
extern struct mp_settings mp_settings;

/* Fills them in from the environment, and gives the host pool its options. */
void mp_settings_read(void);

/* From the program's own cuInit on, but not in a forked child. Until then, calls pass through. */
bool mp_dropin_is_on(void);
void mp_dropin_set_on(bool on);

#endif
