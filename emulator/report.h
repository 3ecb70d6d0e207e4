/* What tests can read: violations, and how many objects exist. None of it needs the lock. */
#ifndef MILLPOND_EMULATOR_REPORT_H
#define MILLPOND_EMULATOR_REPORT_H

#include "base.h"
#include "os/compiler.h"

enum live_kind {
    LIVE_EVENTS,
    LIVE_STREAMS,
    LIVE_CONTEXTS,
    LIVE_PAGES,
    LIVE_MAPPINGS,
    LIVE_RESERVATIONS,
    LIVE_ALLOCATIONS,
    LIVE_PINNED,
    LIVE_KINDS
};

void live_add(enum live_kind kind, int step);

/* Counts a violation by the call in progress, whose name starts the text. */
MP_PRINTF(1, 2) void violation(const char *format, ...);

/* For a handle that names no live `kind`. Unless it is NULL, that is a violation. */
void report_bad_handle(const char *kind, uint64_t handle);

#endif
