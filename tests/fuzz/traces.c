/* The input is a CSV trace. It must be refused with a cause, or give a trace that is sound. */
#include "fuzzer.h"
#include "trace_model.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* Taken from the length, so that any real trace is a seed as it stands. */
    uint64_t scale = size % 8 == 0 ? UINT32_MAX : 1;
    FILE *file = file_reading(data, size);
    struct mp_trace trace;
    struct mp_problem problem;
    if (mp_trace_read(file, scale, &trace, &problem)) {
        expect(!mp_problem_is_set(&problem), "a trace was read despite: %s", problem.cause);
        expect_sound_trace(&trace);
        mp_trace_release(&trace);
    } else {
        expect_cause(&problem);
        expect_at_most(problem.line, size + 1);
    }
    fclose(file);
    return 0;
}
