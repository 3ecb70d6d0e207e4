/* What changed between the main processes of two reports. */
#ifndef MILLPOND_REPORT_DIFF_H
#define MILLPOND_REPORT_DIFF_H

#include "report/report.h"

#include <stdio.h>

enum mp_side {
    MP_BEFORE,
    MP_AFTER,
    MP_SIDES
};

/* The sites of one function, file name, kind and tag. Lines and addresses move in a rebuild. */
struct mp_site_change {
    /* Its own copy. Code that has no symbol counts as one function, named as its module. */
    char *function;
    /* Without its folder. */
    const char *file;
    const char *tag;
    enum mp_memory_kind kind;
    /* At the peak of the main device. */
    uint64_t peak_bytes[MP_SIDES];
    uint64_t leaked_bytes[MP_SIDES];
    uint64_t allocations[MP_SIDES];
    uint64_t nanoseconds[MP_SIDES];
};

struct mp_diff {
    const struct mp_report *reports[MP_SIDES];
    const struct mp_process_report *processes[MP_SIDES];
    /* Those that differ: by change of bytes at the peak, then of time. */
    MP_ARRAY(struct mp_site_change) sites;
};

/* The reports must outlive it. False without memory, which leaves nothing to release. */
bool mp_diff_make(const struct mp_report *before, const struct mp_report *after,
                  struct mp_diff *diff);
void mp_diff_release(struct mp_diff *diff);

/* Whether the other side lacks a finding of this kind at this function. */
bool mp_diff_is_only_in(const struct mp_diff *diff, enum mp_side side,
                        const struct mp_finding *finding);

static inline uint64_t mp_distance(const uint64_t pair[MP_SIDES])
{
    return pair[0] > pair[1] ? pair[0] - pair[1] : pair[1] - pair[0];
}

/* False, with errno set, on failure. */
bool mp_diff_write_text(FILE *file, const struct mp_diff *diff);
bool mp_diff_write_json(FILE *file, const struct mp_diff *diff);

#endif
