/* What is decided about work when it is queued: whether it may run, and whether it races. */
#include "work.h"

#include "context.h"
#include "lanes.h"
#include "report.h"
#include "space.h"

#include <inttypes.h>

static bool reads(const struct work *work)
{
    return (work->kind == WORK_COPY || work->kind == WORK_GATE) && !work->source.is_pageable;
}

static bool writes(const struct work *work)
{
    return (work->kind == WORK_COPY || work->kind == WORK_FILL) && !work->target.is_pageable;
}

static bool permits(const struct region *region, const struct context *context, unsigned right)
{
    if (region->kind == REGION_MAPPING)
        return (region->rights[context->device] & right) != 0;
    return region_is_pinned(region) || region->device == context->device ||
           context->peers[region->device];
}

/* Work may run from one mapping into the next, but not out of an allocation. */
static CUresult check_range(uint64_t start, uint64_t bytes, const struct context *context,
                            unsigned right)
{
    bool follows_mapping = false;
    for (uint64_t at = start; at - start < bytes;) {
        const struct region *region = space_find(at);
        bool is_mapping = region && region->kind == REGION_MAPPING;
        if (!region || (at != start && !(is_mapping && follows_mapping))) {
            violation("address %#" PRIx64 " is not mapped, in an access to %" PRIu64
                      " bytes at %#" PRIx64,
                      at, bytes, start);
            return CUDA_ERROR_INVALID_VALUE;
        }
        if (!permits(region, context, right)) {
            violation("device %d has no %s access to address %#" PRIx64, context->device,
                      right == MAY_WRITE ? "write" : "read", at);
            return CUDA_ERROR_INVALID_VALUE;
        }
        follows_mapping = is_mapping;
        at = region->range.end;
    }
    return CUDA_SUCCESS;
}

CUresult work_check(const struct work *work, const struct context *context)
{
    if (reads(work))
        TRY(check_range(work->source.address, work_reach(work, &work->source), context, MAY_READ));
    if (writes(work))
        TRY(check_range(work->target.address, work_reach(work, &work->target), context, MAY_WRITE));
    return CUDA_SUCCESS;
}

static void report_race(const struct access *access, const struct region *region,
                        const struct conflict *conflict)
{
    violation("race at %#" PRIx64 ": a %s on stream %" PRIu64 " is not ordered after a %s on "
              "stream %" PRIu64,
              region->range.start + conflict->offset, access->writes ? "write" : "read",
              moment_stream_id(access->moment), conflict->wrote ? "write" : "read",
              moment_stream_id(conflict->moment));
}

/* One report stands for the whole access, however many rows and pages it covers. */
struct verdict {
    struct access access;
    bool has_raced;
};

static void judge_range(uint64_t start, uint64_t end, struct verdict *verdict)
{
    const struct access *access = &verdict->access;
    struct region *region = space_first(start, end);
    for (; region; region = space_first(region->range.end, end)) {
        struct history *history = &region->backing->history;
        uint64_t first = greater(start, region->range.start) - region->range.start;
        uint64_t last = lesser(end, region->range.end) - region->range.start;
        struct conflict conflict;
        if (!verdict->has_raced && history_find_conflict(history, access, first, last, &conflict)) {
            report_race(access, region, &conflict);
            verdict->has_raced = true;
        }
        history_add(history, access, first, last);
        order_prune(&region->users);
        clock_raise(&region->users, access->moment);
    }
}

static void judge_operand(const struct work *work, const struct operand *operand,
                          struct access access)
{
    struct verdict verdict = {.access = access};
    if (operand->pitch == work->bytes) {
        judge_range(operand->address, operand->address + work_reach(work, operand), &verdict);
        return;
    }
    for (uint64_t row = 0; row <= work->further_rows; row++) {
        uint64_t start = operand->address + row * operand->pitch;
        judge_range(start, start + work->bytes, &verdict);
    }
}

void work_judge(const struct work *work, struct moment moment, const struct clock *after)
{
    struct access access = {.moment = moment, .after = after};
    /* A gate's word is there to be written while the gate reads it. */
    if (reads(work) && work->kind != WORK_GATE)
        judge_operand(work, &work->source, access);
    access.writes = true;
    if (writes(work))
        judge_operand(work, &work->target, access);
}
