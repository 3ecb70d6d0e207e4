#include "trace/trace.h"

#include "trace/layouts.h"

#include <stdlib.h>

bool mp_trace_read(FILE *file, uint64_t scale, struct mp_trace *trace, struct mp_problem *problem)
{
    const struct mp_header headers[] = {mp_calls_header, mp_lifetimes_header, mp_rmm_header};
    bool (*const readers[])(struct mp_reader *) = {mp_read_calls, mp_read_lifetimes, mp_read_rmm};

    *trace = (struct mp_trace){0};
    *problem = (struct mp_problem){0};
    size_t layout = 0;
    struct mp_reader reader = {.trace = trace, .problem = problem, .scale = scale};
    reader.table = mp_table_open(file, headers, sizeof headers / sizeof *headers, &layout, problem);
    if (!reader.table)
        return false;

    uint32_t header_line = mp_table_line(reader.table);
    bool is_good = readers[layout](&reader);
    if (is_good && trace->block_count == 0)
        is_good = mp_problem_set(problem, header_line, "nothing is allocated under this header");
    trace->rounded_line = mp_table_rounded_line(reader.table);
    mp_table_close(reader.table);
    if (!is_good)
        mp_trace_release(trace);
    return is_good;
}

void mp_trace_release(struct mp_trace *trace)
{
    free(trace->steps);
    *trace = (struct mp_trace){0};
}
