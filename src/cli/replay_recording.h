/* A recording as a trace: the device blocks that the program asked for, on one device. */
#ifndef MILLPOND_CLI_REPLAY_RECORDING_H
#define MILLPOND_CLI_REPLAY_RECORDING_H

#include "report/recording.h"
#include "trace/trace.h"

/* What of a recording is not in its trace. */
struct mp_omissions {
    /* The device that was kept, which has the most blocks. */
    uint32_t device;
    uint32_t on_other_devices;
    uint32_t host_or_managed;
    bool ends_early;
    bool is_damaged;
    uint32_t record_count;
};

/* As mp_trace_read. The trace's lines, and the problem's, are the numbers of records. */
bool mp_replay_read_recording(FILE *file, uint64_t scale, struct mp_trace *trace,
                              struct mp_omissions *omissions, struct mp_problem *problem);

#endif
