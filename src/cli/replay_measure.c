#include "cli/replay_measure.h"

#include "os/error.h"
#include "os/os.h"
#include "os/size.h"

#include <stdlib.h>

/* Runs all the steps of a pass that has begun, and gives the one figure that it measures. */
typedef bool (*step_loop)(struct mp_pass *pass, uint64_t *figure);

static bool read_free_bytes(struct mp_pass *pass, size_t *free_bytes)
{
    size_t total_bytes = 0;
    CUresult result = mp_cuda.mem_get_info(free_bytes, &total_bytes);
    return mp_outcome_check(pass->outcome, mp_status_of(result, "read the free memory"), 0);
}

static bool find_peak(struct mp_pass *pass, uint64_t *peak_bytes)
{
    size_t baseline = 0;
    if (!read_free_bytes(pass, &baseline))
        return false;
    for (size_t i = 0; i < pass->trace->step_count; i++) {
        const struct mp_step *step = &pass->trace->steps[i];
        size_t free_bytes = baseline;
        if (!mp_pass_step(pass, step) || (!step->is_free && !read_free_bytes(pass, &free_bytes)))
            return false;
        *peak_bytes = mp_max(*peak_bytes, mp_excess(baseline, free_bytes));
    }
    return true;
}

static bool time_steps(struct mp_pass *pass, uint64_t *nanoseconds)
{
    const struct mp_step *end = pass->trace->steps + pass->trace->step_count;
    uint64_t start = mp_os_nanoseconds();
    for (const struct mp_step *step = pass->trace->steps; step < end; step++) {
        if (!mp_pass_step(pass, step))
            return false;
    }
    bool is_done = mp_pass_synchronize(pass);
    *nanoseconds = mp_os_nanoseconds() - start;
    return is_done;
}

static bool read_stats(struct mp_pass *pass, millpond_stats *stats)
{
    *stats = (millpond_stats){.size = sizeof *stats};
    return mp_outcome_check(pass->outcome, pass->allocator->get_stats(stats), 0);
}

static void run_pass(const struct mp_trace *trace, struct mp_result *result,
                     struct mp_pass_cost *cost, step_loop loop, uint64_t *figure)
{
    struct mp_pass pass;
    millpond_stats before;
    millpond_stats after;
    if (mp_pass_begin(&pass, trace, result->allocator, &result->outcome) &&
        read_stats(&pass, &before) && loop(&pass, figure) && read_stats(&pass, &after)) {
        cost->driver_calls = after.driver_calls - before.driver_calls;
        cost->fences = after.fences - before.fences;
        cost->page_moves = after.page_moves - before.page_moves;
        result->accounted_peak_bytes = mp_max(result->accounted_peak_bytes, after.peak_held_bytes);
    }
    mp_pass_end(&pass);
}

void mp_measure_memory(const struct mp_trace *trace, const struct mp_allocator *allocator,
                       struct mp_result *result)
{
    *result = (struct mp_result){.allocator = allocator};
    if (!allocator->prepare || mp_outcome_check(&result->outcome, allocator->prepare(), 0))
        run_pass(trace, result, &result->cost, find_peak, &result->peak_held_bytes);
}

static int compare_times(const void *left, const void *right)
{
    const struct mp_pass_cost *a = left;
    const struct mp_pass_cost *b = right;
    return (a->nanoseconds > b->nanoseconds) - (a->nanoseconds < b->nanoseconds);
}

static struct mp_pass_cost median(struct mp_pass_cost *costs, unsigned count)
{
    qsort(costs, count, sizeof *costs, compare_times);
    struct mp_pass_cost middle = costs[count / 2];
    middle.nanoseconds = (middle.nanoseconds + costs[(count - 1) / 2].nanoseconds) / 2;
    return middle;
}

void mp_measure_times(const struct mp_trace *trace, struct mp_result *results, size_t count,
                      unsigned repeats)
{
    struct mp_pass_cost *costs = calloc(count * repeats, sizeof *costs);
    if (!costs) {
        mp_outcome_check(&results[0].outcome, mp_fail_host_memory(), 0);
        return;
    }
    /* Taking turns spreads any drift in the machine's speed over all of them. */
    for (unsigned round = 0; round < repeats; round++) {
        for (size_t i = 0; i < count; i++) {
            struct mp_pass_cost *cost = &costs[i * repeats + round];
            if (results[i].outcome.ending == MP_FINISHED)
                run_pass(trace, &results[i], cost, time_steps, &cost->nanoseconds);
        }
    }
    for (size_t i = 0; i < count; i++)
        results[i].cost = median(&costs[i * repeats], repeats);
    free(costs);
}
