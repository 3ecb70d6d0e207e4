/*
 * What `millpond run` and the drop-in agree on. They are built together, and none of it is public.
 */
#ifndef MILLPOND_DROPIN_CONTRACT_H
#define MILLPOND_DROPIN_CONTRACT_H

#include "os/compiler.h"

#include <stdatomic.h>

/* The drop-in, from the folder of the command. Its SONAME is libcuda.so.1. */
#define MP_DROPIN_PATH "../lib/millpond/dropin/libcuda.so.1"

/*
 * The drop-in needs a library of this name, and looks for it beside the path that it was loaded
 * by. The command makes it a link to the real driver.
 */
#define MP_DRIVER_LINK "libmillpond-driver.so"

/* "1" if frees are not to wait. */
#define MP_RUN_NO_WAIT "MILLPOND_RUN_NO_WAIT"
/* "1" if pageable copies are to be staged. */
#define MP_RUN_FAST_COPY "MILLPOND_RUN_FAST_COPY"
/* In decimal, the most bytes that a process may have cached for each device. Unset for no limit. */
#define MP_RUN_LIMIT "MILLPOND_RUN_LIMIT"
/* "1" under `millpond explain`: nothing is cached, so the program allocates as it would alone. */
#define MP_RUN_OBSERVE "MILLPOND_RUN_OBSERVE"
/* "1" if blocks are to be checked instead of cached. */
#define MP_RUN_CHECK "MILLPOND_RUN_CHECK"
/* In decimal and not 0: what the recordings of this run have in their preambles. */
#define MP_RUN_ID "MILLPOND_RUN_ID"
/* In decimal nanoseconds since 1970: when recording stops. Unset for never. */
#define MP_RUN_UNTIL "MILLPOND_RUN_UNTIL"
/* The path of a zeroed file of one mp_run_counters, which every process maps if it can. */
#define MP_RUN_COUNTERS "MILLPOND_RUN_COUNTERS"

#define MP_RUN_TALLIES 64

/* Contexts count apart, so that devices share no cache line. */
struct mp_run_tally {
    /* Device, pitched and pinned allocations that succeeded, and those served from the cache. */
    _Alignas(MP_CACHE_LINE) _Atomic uint64_t allocations;
    _Atomic uint64_t hits;
};

struct mp_run_counters {
    /* Processes in which cuInit succeeded through the drop-in. */
    _Atomic uint64_t processes;
    _Atomic uint64_t staged_copies;
    /* Of the checking mode. */
    _Atomic uint64_t findings;
    _Atomic uint64_t next_tally;
    struct mp_run_tally tallies[MP_RUN_TALLIES];
};

#endif
