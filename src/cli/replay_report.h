/* All that a replay found, and its two printed forms. */
#ifndef MILLPOND_CLI_REPLAY_REPORT_H
#define MILLPOND_CLI_REPLAY_REPORT_H

#include "cli/device.h"
#include "cli/replay_measure.h"

enum mp_fit {
    /* There is no limit, or something other than the limit ended the replay. */
    MP_FIT_UNKNOWN,
    MP_FITS,
    MP_DOES_NOT_FIT
};

struct mp_replay_report {
    const char *trace_name;
    struct mp_trace trace;
    struct mp_device device;
    /* 0 for none. */
    uint64_t limit_bytes;
    enum mp_fit fit;
    bool is_verified;
    /* 0 if nothing was timed. */
    unsigned repeats;
    /* Millpond's is always there, and is the first. */
    struct mp_result results[MP_ALLOCATOR_COUNT];
    size_t result_count;
};

void mp_replay_print_text(FILE *file, const struct mp_replay_report *report);
void mp_replay_print_json(FILE *file, const struct mp_replay_report *report);

#endif
