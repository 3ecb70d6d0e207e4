#include "trace_model.h"

#include "fuzzer.h"
#include "os/size.h"
#include "trace/reader.h"

#include <stdlib.h>

struct model {
    /* For each block, its allocation while it is live. Otherwise zero. */
    struct mp_step *allocations;
    uint32_t block_count;
    uint64_t live_bytes;
    uint64_t peak_bytes;
};

static void follow_allocation(struct model *model, const struct mp_step *step)
{
    expect_equal(step->block, model->block_count++);
    expect_equal(step->stream, step->block_stream);
    model->allocations[step->block] = *step;
    model->live_bytes += step->bytes;
    model->peak_bytes = mp_max(model->peak_bytes, model->live_bytes);
}

static void follow_free(struct model *model, const struct mp_step *step)
{
    struct mp_step *allocation = &model->allocations[step->block];
    expect_equal(step->bytes, allocation->bytes);
    expect_equal(step->block_stream, allocation->stream);
    *allocation = (struct mp_step){0};
    model->live_bytes -= step->bytes;
}

void expect_sound_trace(const struct mp_trace *trace)
{
    expect(trace->block_count > 0, "the trace has no block");
    expect_at_most(trace->stream_count, MP_MAX_STREAMS);
    struct model model = {.allocations = calloc(trace->block_count, sizeof *model.allocations)};
    expect(model.allocations, "out of memory");
    for (size_t i = 0; i < trace->step_count; i++) {
        const struct mp_step *step = &trace->steps[i];
        expect(step->bytes > 0 && step->line > 0, "step %zu has no size or no line", i);
        expect(step->block < trace->block_count && step->stream < trace->stream_count,
               "step %zu has an unknown block or stream", i);
        (step->is_free ? follow_free : follow_allocation)(&model, step);
    }
    expect_equal(trace->block_count, model.block_count);
    expect_equal(trace->peak_requested_bytes, model.peak_bytes);
    expect_at_most(model.peak_bytes, MP_MAX_TRACE_BYTES);
    free(model.allocations);
}
