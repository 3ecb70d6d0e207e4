/*
 * One pass of an allocator over a trace. It starts with new streams and an empty allocator, and
 * leaves the allocator empty. A function that returns false has set the outcome, and the first
 * failure is the one that stays.
 */
#ifndef MILLPOND_CLI_REPLAY_PASS_H
#define MILLPOND_CLI_REPLAY_PASS_H

#include "cli/replay_allocators.h"
#include "trace/trace.h"

enum mp_ending {
    MP_FINISHED,
    MP_OUT_OF_MEMORY,
    MP_UNSUPPORTED,
    MP_FAILED
};

struct mp_outcome {
    enum mp_ending ending;
    struct mp_problem problem;
};

/* Returns whether `status` is MILLPOND_OK, and otherwise records it with the last error. */
bool mp_outcome_check(struct mp_outcome *outcome, millpond_status status, uint32_t line);

struct mp_pass {
    const struct mp_trace *trace;
    const struct mp_allocator *allocator;
    struct mp_outcome *outcome;
    /* By the trace's numbers. A block that is not live is NULL. */
    CUstream *streams;
    void **blocks;
    CUevent event;
};

/* Call mp_pass_end whether or not this succeeds. */
bool mp_pass_begin(struct mp_pass *pass, const struct mp_trace *trace,
                   const struct mp_allocator *allocator, struct mp_outcome *outcome);

/* Frees the blocks that are left. Returns whether the whole pass succeeded. */
bool mp_pass_end(struct mp_pass *pass);

bool mp_pass_synchronize(struct mp_pass *pass);

/* Orders the stream of a free after that of its block, as the traced program had to. */
bool mp_pass_order(struct mp_pass *pass, const struct mp_step *step);

static inline bool mp_pass_allocate(struct mp_pass *pass, const struct mp_step *step)
{
    millpond_status status = pass->allocator->allocate(&pass->blocks[step->block], step->bytes,
                                                       pass->streams[step->stream]);
    return status == MILLPOND_OK || mp_outcome_check(pass->outcome, status, step->line);
}

static inline bool mp_pass_free(struct mp_pass *pass, const struct mp_step *step)
{
    millpond_status status =
        pass->allocator->free(pass->blocks[step->block], pass->streams[step->stream]);
    pass->blocks[step->block] = NULL;
    return status == MILLPOND_OK || mp_outcome_check(pass->outcome, status, step->line);
}

static inline bool mp_pass_step(struct mp_pass *pass, const struct mp_step *step)
{
    if (!step->is_free)
        return mp_pass_allocate(pass, step);
    return (step->stream == step->block_stream || mp_pass_order(pass, step)) &&
           mp_pass_free(pass, step);
}

#endif
