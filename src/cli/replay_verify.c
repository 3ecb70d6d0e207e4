#include "cli/replay_verify.h"

#include "cli/replay_pattern.h"
#include "heap/tree.h"
#include "os/error.h"

#include <inttypes.h>
#include <stdlib.h>

#define ALIGNMENT 512

struct range {
    struct mp_node node;
    const struct mp_step *allocation;
};

struct verifier {
    struct mp_pass pass;
    struct mp_patterns patterns;
    /* By block, and a search tree of those that are live. */
    struct range *ranges;
    struct mp_node *live;
};

/* Live ranges are disjoint, so the last one to start before a range ends is the one to ask. */
static const struct range *find_overlap(struct mp_node *live, uint64_t start, uint64_t bytes)
{
    struct mp_node *node = mp_tree_floor(live, start + bytes - 1);
    const struct range *last = node ? MP_CONTAINER(node, struct range, node) : NULL;
    return last && last->node.address + last->allocation->bytes > start ? last : NULL;
}

static bool admit_range(struct verifier *verifier, const struct mp_step *step)
{
    struct mp_outcome *outcome = verifier->pass.outcome;
    struct range *range = &verifier->ranges[step->block];
    uintptr_t start = (uintptr_t)verifier->pass.blocks[step->block];
    *range = (struct range){{.address = start}, step};
    if (start == 0 || start % ALIGNMENT != 0) {
        outcome->ending = MP_FAILED;
        return mp_problem_set(&outcome->problem, step->line,
                              "verification failed: 0x%" PRIxPTR " is null or not aligned to %d",
                              start, ALIGNMENT);
    }
    const struct range *other = find_overlap(verifier->live, start, step->bytes);
    if (!other) {
        mp_tree_insert(&verifier->live, &range->node);
        return true;
    }
    outcome->ending = MP_FAILED;
    return mp_problem_set(&outcome->problem, step->line,
                          "verification failed: this block overlaps the live block of %s %u",
                          mp_trace_line_word(verifier->pass.trace), other->allocation->line);
}

static bool verify_step(struct verifier *verifier, const struct mp_step *step)
{
    struct mp_pass *pass = &verifier->pass;
    if (!step->is_free)
        return mp_pass_allocate(pass, step) && admit_range(verifier, step) &&
               mp_patterns_fill(&verifier->patterns, step);
    mp_tree_remove(&verifier->live, &verifier->ranges[step->block].node);
    return mp_pass_order(pass, step) && mp_patterns_read(&verifier->patterns, step) &&
           mp_pass_free(pass, step);
}

static bool verify_steps(struct verifier *verifier)
{
    const struct mp_trace *trace = verifier->pass.trace;
    for (size_t i = 0; i < trace->step_count; i++) {
        if (!verify_step(verifier, &trace->steps[i]))
            return false;
    }
    for (uint32_t block = 0; block < trace->block_count; block++) {
        if (verifier->pass.blocks[block] &&
            !mp_patterns_read(&verifier->patterns, verifier->ranges[block].allocation))
            return false;
    }
    return mp_patterns_compare(&verifier->patterns);
}

static bool check_race_detector(const struct mp_device *device, struct mp_outcome *outcome)
{
    uint64_t count = device->count_violations ? device->count_violations() : 0;
    if (count == 0)
        return true;
    outcome->ending = MP_FAILED;
    return mp_problem_set(&outcome->problem, 0,
                          "verification failed: the emulator counted races or misuses (%" PRIu64
                          "); the latest: %s",
                          count, device->describe_violation ? device->describe_violation() : "?");
}

bool mp_verify(const struct mp_trace *trace, const struct mp_allocator *allocator,
               const struct mp_device *device, struct mp_outcome *outcome)
{
    struct verifier verifier = {.ranges = calloc(trace->block_count, sizeof(struct range))};
    if (!verifier.ranges)
        return mp_outcome_check(outcome, mp_fail_host_memory(), 0);
    if (mp_pass_begin(&verifier.pass, trace, allocator, outcome) &&
        mp_patterns_open(&verifier.patterns, &verifier.pass))
        verify_steps(&verifier);
    mp_patterns_close(&verifier.patterns);
    free(verifier.ranges);
    return mp_pass_end(&verifier.pass) && check_race_detector(device, outcome);
}
