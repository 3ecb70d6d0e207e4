#include "trace/reader.h"

#include "trace/array.h"

bool mp_reader_size(struct mp_reader *reader, size_t column, uint64_t *bytes)
{
    if (!mp_table_number(reader->table, column, bytes))
        return false;
    if (*bytes > MP_MAX_TRACE_BYTES / reader->scale)
        return mp_table_reject(reader->table, column, "makes a block of more than 1 EiB");
    *bytes *= reader->scale;
    return true;
}

static bool append(struct mp_reader *reader, struct mp_step step)
{
    struct mp_trace *trace = reader->trace;
    struct mp_step *steps =
        mp_array_grow(trace->steps, &reader->step_capacity, trace->step_count + 1, sizeof step);
    if (!steps)
        return mp_problem_set_no_memory(reader->problem);
    trace->steps = steps;
    steps[trace->step_count++] = step;
    if (step.stream >= trace->stream_count)
        trace->stream_count = step.stream + 1;
    return true;
}

bool mp_reader_allocate(struct mp_reader *reader, uint64_t bytes, uint32_t stream, uint32_t line)
{
    struct mp_trace *trace = reader->trace;
    reader->live_bytes += bytes;
    if (reader->live_bytes > MP_MAX_TRACE_BYTES)
        return mp_problem_set(reader->problem, line, "the live blocks total more than 1 EiB");
    if (reader->live_bytes > trace->peak_requested_bytes)
        trace->peak_requested_bytes = reader->live_bytes;
    struct mp_step step = {.bytes = bytes, .stream = stream, .block_stream = stream, .line = line};
    step.block = trace->block_count++;
    return append(reader, step);
}

bool mp_reader_free(struct mp_reader *reader, size_t allocation, uint32_t stream, uint32_t line)
{
    struct mp_step step = reader->trace->steps[allocation];
    step.is_free = true;
    step.stream = stream;
    step.line = line;
    reader->live_bytes -= step.bytes;
    return append(reader, step);
}
