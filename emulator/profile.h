/* The machine that is emulated, chosen by environment variables. */
#ifndef MILLPOND_EMULATOR_PROFILE_H
#define MILLPOND_EMULATOR_PROFILE_H

#include "base.h"

enum {
    DEVICE_LIMIT = 4
};

struct profile {
    const char *name;
    int version;
    int device_count;
    uint64_t memory_bytes;
    /* Major times ten, plus minor. */
    int compute_capability;
    bool integrated;
    /* Device 0 is a discrete GPU beside the integrated one. */
    bool has_discrete_companion;
    bool lacks_virtual_memory;
    bool lacks_coherence;
    bool lacks_host_mapping;
    /* The largest address reservation, or 0 for no limit of its own. */
    uint64_t reservation_limit;
};

/* Immutable once cuInit has succeeded. */
extern struct profile profile;

/* Reads the variables into *chosen. Says on stderr what is wrong with a bad one. */
CUresult profile_read(struct profile *chosen);

#endif
