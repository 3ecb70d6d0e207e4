/* What the readers of all layouts share: the table they read and the trace they build. */
#ifndef MILLPOND_TRACE_READER_H
#define MILLPOND_TRACE_READER_H

#include "trace/table.h"
#include "trace/trace.h"

/* Beyond any device, and far enough from 2^64 that no sum of sizes overflows. */
#define MP_MAX_TRACE_BYTES ((uint64_t)1 << 60)

struct mp_reader {
    struct mp_table *table;
    struct mp_trace *trace;
    struct mp_problem *problem;
    uint64_t scale;
    uint64_t live_bytes;
    size_t step_capacity;
};

/* Reads a column of the current row as a size, and scales it. */
bool mp_reader_size(struct mp_reader *reader, size_t column, uint64_t *bytes);

/* Appends the allocation of a new block. `bytes` is from 1 to MP_MAX_TRACE_BYTES. */
bool mp_reader_allocate(struct mp_reader *reader, uint64_t bytes, uint32_t stream, uint32_t line);

/* Appends the free of the block that the step at index `allocation` allocated. */
bool mp_reader_free(struct mp_reader *reader, size_t allocation, uint32_t stream, uint32_t line);

#endif
