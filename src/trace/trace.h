/* An allocation trace, resolved so that replaying it needs no look-ups. */
#ifndef MILLPOND_TRACE_TRACE_H
#define MILLPOND_TRACE_TRACE_H

#include "trace/problem.h"

#include <stdio.h>

#define MP_MAX_STREAMS 65536

/* An allocation or a free. Blocks and streams are numbered from 0 as they first appear. */
struct mp_step {
    /* The block's size, which is never 0. */
    uint64_t bytes;
    uint32_t block;
    uint32_t stream;
    /* The stream on which the block was allocated. */
    uint32_t block_stream;
    uint32_t line;
    bool is_free;
};

/* Each block is allocated once, and then freed at most once. There is at least one. */
struct mp_trace {
    struct mp_step *steps;
    size_t step_count;
    uint32_t block_count;
    uint32_t stream_count;
    uint64_t peak_requested_bytes;
    /* Its lines are then the numbers of records. */
    bool is_recording;

    /* Left out of the steps: frees of blocks that were not live, and RMM's failed allocations. */
    uint32_t unknown_frees;
    uint32_t first_unknown_free_line;
    uint32_t failed_allocations;
    /* The first line with a number such as 1.2E+06, which may have been rounded, or 0. */
    uint32_t rounded_line;
};

/* What a message calls the trace's lines. */
static inline const char *mp_trace_line_word(const struct mp_trace *trace)
{
    return trace->is_recording ? "record" : "line";
}

/* Reads CSV to its end, multiplying sizes by `scale`. A failure leaves nothing to release. */
bool mp_trace_read(FILE *file, uint64_t scale, struct mp_trace *trace, struct mp_problem *problem);

void mp_trace_release(struct mp_trace *trace);

#endif
