/* One item of work for a stream or a graph, from its checks to its effect on memory. */
#ifndef MILLPOND_EMULATOR_WORK_H
#define MILLPOND_EMULATOR_WORK_H

#include "clock.h"

struct context;

enum work_kind {
    /* Writes `value` over the target. */
    WORK_FILL,
    WORK_COPY,
    /* Waits until the word at the source compares with `value`. */
    WORK_GATE,
    /* The program's function, on a worker. */
    WORK_HOST_FUNCTION,
    /* The emulator's own function, with the lock held. */
    WORK_BOOKKEEPING
};

/* The values of CUstreamWaitValue_flags. */
enum comparison {
    GATE_AT_LEAST,
    GATE_EQUAL,
    GATE_AND,
    GATE_NOR
};

struct operand {
    uint64_t address;
    /* From the start of one row to the next. */
    uint64_t pitch;
    /* Host memory that the driver knows nothing of, and so cannot check. */
    bool is_pageable;
};

struct work {
    enum work_kind kind;
    struct operand target;
    struct operand source;
    /* Of each row. */
    uint64_t bytes;
    /* How many rows follow the first. Only a copy has any. */
    uint64_t further_rows;
    uint32_t value;
    enum comparison comparison;
    CUhostFn function;
    void *argument;
    /* Whether the source must be read before the call returns. */
    bool needs_staging;
};

/* From the first byte of an operand's first row to the last byte of its last. */
static inline uint64_t work_reach(const struct work *work, const struct operand *operand)
{
    return work->further_rows * operand->pitch + work->bytes;
}

/* Points a copy at a snapshot of its pageable source, which the caller frees. */
void *work_stage(struct work *work);

/* Refuses, as a violation, work on addresses that `context` cannot use. */
CUresult work_check(const struct work *work, const struct context *context);

/* Reports the races of checked work that is queued at `moment`, and adds it to the history. */
void work_judge(const struct work *work, struct moment moment, const struct clock *after);

/*
 * Does anything but a host function. Returns false for a gate that is closed. Addresses are
 * translated only now, as on a GPU; those that have gone were reported when they went.
 */
bool work_perform(const struct work *work);

#endif
