#include "cli/replay_pass.h"

#include "os/error.h"
#include "os/size.h"

#include <stdlib.h>

#define WARM_UP_BYTES (4 * MP_KIB)

bool mp_outcome_check(struct mp_outcome *outcome, millpond_status status, uint32_t line)
{
    if (status == MILLPOND_OK)
        return true;
    if (outcome->ending != MP_FINISHED)
        return false;
    outcome->ending = MP_FAILED;
    if (status == MILLPOND_ERROR_OUT_OF_MEMORY)
        outcome->ending = MP_OUT_OF_MEMORY;
    if (status == MILLPOND_ERROR_UNSUPPORTED)
        outcome->ending = MP_UNSUPPORTED;
    return mp_problem_set(&outcome->problem, line, "%s", millpond_last_error());
}

static bool check_driver(struct mp_pass *pass, CUresult result, const char *doing)
{
    return mp_outcome_check(pass->outcome, mp_status_of(result, doing), 0);
}

bool mp_pass_synchronize(struct mp_pass *pass)
{
    return check_driver(pass, mp_cuda.context_synchronize(), "wait for the device");
}

bool mp_pass_order(struct mp_pass *pass, const struct mp_step *step)
{
    if (step->stream == step->block_stream)
        return true;
    CUresult result = mp_cuda.event_record(pass->event, pass->streams[step->block_stream]);
    if (result == CUDA_SUCCESS)
        result = mp_cuda.stream_wait_event(pass->streams[step->stream], pass->event, 0);
    return mp_outcome_check(pass->outcome, mp_status_of(result, "order two streams"), step->line);
}

static bool empty_allocator(struct mp_pass *pass)
{
    return mp_pass_synchronize(pass) &&
           mp_outcome_check(pass->outcome, pass->allocator->empty(), 0);
}

/* Pays for whatever the allocator and the driver set up on first use, before anything counts. */
static bool warm_up(struct mp_pass *pass)
{
    void *block = NULL;
    millpond_status status = pass->allocator->allocate(&block, WARM_UP_BYTES, pass->streams[0]);
    if (status == MILLPOND_OK)
        status = pass->allocator->free(block, pass->streams[0]);
    /* The trace will run out too, and can say where. */
    if (status == MILLPOND_ERROR_OUT_OF_MEMORY)
        return true;
    return mp_outcome_check(pass->outcome, status, 0) && empty_allocator(pass);
}

bool mp_pass_begin(struct mp_pass *pass, const struct mp_trace *trace,
                   const struct mp_allocator *allocator, struct mp_outcome *outcome)
{
    *pass = (struct mp_pass){.trace = trace, .allocator = allocator, .outcome = outcome};
    pass->streams = calloc(trace->stream_count, sizeof(CUstream));
    pass->blocks = calloc(trace->block_count, sizeof(void *));
    if (!pass->streams || !pass->blocks)
        return mp_outcome_check(outcome, mp_fail_host_memory(), 0);

    CUresult result = mp_cuda.event_create(&pass->event, CU_EVENT_DISABLE_TIMING);
    for (uint32_t i = 0; i < trace->stream_count && result == CUDA_SUCCESS; i++)
        result = mp_cuda.stream_create(&pass->streams[i], CU_STREAM_NON_BLOCKING);
    return check_driver(pass, result, "create the trace's streams") && warm_up(pass);
}

static void free_live_blocks(struct mp_pass *pass)
{
    for (size_t i = 0; i < pass->trace->step_count; i++) {
        const struct mp_step *step = &pass->trace->steps[i];
        if (pass->blocks[step->block])
            mp_pass_free(pass, step);
    }
}

bool mp_pass_end(struct mp_pass *pass)
{
    if (pass->streams && pass->blocks) {
        mp_pass_synchronize(pass);
        free_live_blocks(pass);
        empty_allocator(pass);
        for (uint32_t i = 0; i < pass->trace->stream_count && pass->streams[i]; i++)
            check_driver(pass, mp_cuda.stream_destroy(pass->streams[i]), "destroy a stream");
    }
    if (pass->event)
        check_driver(pass, mp_cuda.event_destroy(pass->event), "destroy an event");
    free(pass->streams);
    free(pass->blocks);
    return pass->outcome->ending == MP_FINISHED;
}
