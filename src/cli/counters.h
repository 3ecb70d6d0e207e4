/* The file in which all the processes of a run count their allocations. */
#ifndef MILLPOND_CLI_COUNTERS_H
#define MILLPOND_CLI_COUNTERS_H

#include "cli/path.h"
#include "dropin/contract.h"
#include "trace/problem.h"

struct mp_counters {
    struct mp_path path;
    struct mp_run_counters *own;
    /* Those of an enclosing run, or NULL. */
    struct mp_run_counters *enclosing;
};

struct mp_totals {
    uint64_t processes;
    uint64_t allocations;
    uint64_t hits;
    uint64_t staged_copies;
    uint64_t findings;
};

/* Makes the file in `folder`, and names it in this process's environment. */
bool mp_counters_create(struct mp_counters *counters, const char *folder,
                        struct mp_problem *problem);

/* Removes the file, and adds its totals to those of an enclosing run. */
struct mp_totals mp_counters_collect(struct mp_counters *counters);

#endif
