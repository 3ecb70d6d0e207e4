/* The time that allocations, frees and copies lose, and how much of it could be saved. */
#include "copy/staged.h"
#include "heap/bins.h"
#include "report/analysis.h"

#include <stdlib.h>

/* What a call costs from the cache of `millpond run`. */
#define CACHED_CALL_NANOSECONDS 2000
/* Its blocks serve requests a quarter smaller, which is about this many of the heap's bins. */
#define BINS_PER_CLASS 8
#define SIZE_CLASSES (MP_BIN_ROWS * MP_BIN_COLUMNS / BINS_PER_CLASS)

/* Without a trace, no more than the driver's slowest rates counts as a copy's own time. */
#define SLOWEST_BYTES_PER_NANOSECOND 2
#define SLOWEST_ROW_NANOSECONDS 1000

/* Threads beyond these share a tally, which only blurs the gain that is predicted. */
#define THREAD_TALLIES 251

struct count {
    struct mp_analysis *analysis;
    /* The blocks that a cache would have, of device and of pinned memory. */
    uint64_t idle[2][SIZE_CLASSES];
    /* For each site, what a cache would save. */
    uint64_t *savings;
    struct thread_tally {
        uint64_t first;
        uint64_t last;
        uint64_t saved;
    } threads[THREAD_TALLIES];
};

static uint64_t *idle_blocks_like(struct count *count, const struct mp_recorded_block *block)
{
    bool is_cacheable = block->kind == MP_MEMORY_PLAIN || block->kind == MP_MEMORY_PITCHED ||
                        block->kind == MP_MEMORY_PINNED;
    if (!is_cacheable || count->analysis->recording->recorder != MP_RECORDER_EXPLAIN ||
        block->bytes >= MP_LARGEST_RANGE)
        return NULL;
    return &count->idle[block->kind == MP_MEMORY_PINNED][mp_bin_of(block->bytes) / BINS_PER_CLASS];
}

static void save(struct count *count, const struct mp_recorded_call *call, uint64_t nanoseconds)
{
    uint64_t saved = mp_excess(nanoseconds, CACHED_CALL_NANOSECONDS);
    count->analysis->losses[MP_CAUSE_ALLOCATING].nanoseconds += saved;
    count->savings[count->analysis->process->block_sites[call->object]] += saved;
    count->threads[call->thread % THREAD_TALLIES].saved += saved;
}

static void count_allocation(struct count *count, const struct mp_recorded_call *call)
{
    struct mp_analysis *analysis = count->analysis;
    analysis->process->lost_nanoseconds[MP_CAUSE_ALLOCATING] += call->end - call->start;
    if (call->flags & MP_BLOCK_FAILED)
        return;
    uint64_t *idle = idle_blocks_like(count, &analysis->recording->blocks.items[call->object]);
    if (!idle || *idle == 0)
        return;
    --*idle;
    analysis->losses[MP_CAUSE_ALLOCATING].count++;
    save(count, call, call->end - call->start);
}

/* With one stream, a program that frees would have had to wait for that work anyway. */
static uint64_t count_wait_of_free(struct mp_analysis *analysis,
                                   const struct mp_recorded_call *call, uint32_t device)
{
    const struct mp_recorded_work *last =
        mp_last_on_device(&analysis->schedule, device, call->start, call->end);
    uint64_t waited = last ? mp_excess(mp_min(last->end, call->end), call->start) : 0;
    struct mp_loss *loss = &analysis->losses[MP_CAUSE_WAITING_FREES];
    if (waited < MP_SLOW_NANOSECONDS || analysis->schedule.busy_streams[device] < 2)
        return waited;
    analysis->process->lost_nanoseconds[MP_CAUSE_WAITING_FREES] += waited;
    mp_loss_add(loss, waited, call->stack);
    if (loss->worst_nanoseconds == waited)
        analysis->worst_free_blocker = mp_actor_of(analysis, last);
    return waited;
}

static void count_free(struct count *count, const struct mp_recorded_call *call)
{
    struct mp_analysis *analysis = count->analysis;
    if (call->object == MP_NEVER)
        return;
    const struct mp_recorded_block *block = &analysis->recording->blocks.items[call->object];
    uint64_t own = call->end - call->start;
    if (call->stream == 0 && block->kind != MP_MEMORY_VIRTUAL && own > CACHED_CALL_NANOSECONDS * 5)
        own -= count_wait_of_free(analysis, call, block->device);
    analysis->process->lost_nanoseconds[MP_CAUSE_ALLOCATING] += own;
    uint64_t *idle = idle_blocks_like(count, block);
    if (idle) {
        ++*idle;
        save(count, call, own);
    }
}

static uint64_t own_time_of_copy(const struct mp_analysis *analysis,
                                 const struct mp_recorded_call *call)
{
    const struct mp_recorded_work *last = mp_copy_waits_for(&analysis->schedule, call).work;
    uint64_t own = mp_excess(call->end, last ? last->end : call->start);
    if (analysis->recording->has_tracing)
        return own;
    uint64_t rows = call->flags & MP_COPY_RAGGED ? call->object / MP_CACHE_LINE : 0;
    return mp_min(own,
                  call->object / SLOWEST_BYTES_PER_NANOSECOND + rows * SLOWEST_ROW_NANOSECONDS);
}

static void count_copy(struct mp_analysis *analysis, const struct mp_recorded_call *call)
{
    const struct mp_recording *recording = analysis->recording;
    uint32_t device = recording->streams.items[call->stream].device;
    bool is_pageable = call->flags & MP_COPY_PAGEABLE;
    if (call->kind == MP_COPY_DOWNLOAD && !is_pageable &&
        ((call->flags & MP_COPY_WRITE_COMBINED) ||
         (recording->devices[device].flags & MP_DEVICE_PINNED_IS_UNCACHED))) {
        mp_loss_add(&analysis->uncached_reads, call->object, call->stack);
        analysis->uncached_reads.bytes += call->object;
    }
    if (!is_pageable || (call->flags & MP_COPY_BY_MILLPOND))
        return;
    bool is_ragged = call->flags & MP_COPY_RAGGED;
    enum mp_cause cause = is_ragged ? MP_CAUSE_RAGGED_COPIES : MP_CAUSE_PAGEABLE_COPIES;
    uint64_t own = own_time_of_copy(analysis, call);
    analysis->process->lost_nanoseconds[cause] += own;
    if (is_ragged || call->object >= MP_LEAST_STAGED_BYTES) {
        mp_loss_add(&analysis->losses[cause], own, call->stack);
        analysis->losses[cause].bytes += call->object;
    }
}

static void count_call(struct count *count, const struct mp_recorded_call *call)
{
    struct thread_tally *thread = &count->threads[call->thread % THREAD_TALLIES];
    if (thread->last == 0)
        thread->first = call->start;
    thread->last = mp_max(thread->last, call->end);
    if (call->type == MP_RECORD_ALLOCATION)
        count_allocation(count, call);
    else if (call->type == MP_RECORD_FREE)
        count_free(count, call);
    else if (call->type == MP_RECORD_COPY)
        count_copy(count->analysis, call);
}

static void sum_up(const struct count *count)
{
    struct mp_analysis *analysis = count->analysis;
    struct mp_loss *loop = &analysis->losses[MP_CAUSE_ALLOCATING];
    for (size_t site = 0; site < analysis->process->sites.count; site++) {
        if (count->savings[site] > loop->worst_nanoseconds) {
            loop->worst_nanoseconds = count->savings[site];
            loop->worst_stack = analysis->process->sites.items[site].stack;
        }
    }
    struct thread_tally all = {.first = MP_NEVER};
    struct thread_tally busiest = {0};
    for (const struct thread_tally *thread = count->threads;
         thread < count->threads + THREAD_TALLIES; thread++) {
        if (thread->last > 0)
            all = (struct thread_tally){mp_min(all.first, thread->first),
                                        mp_max(all.last, thread->last), 0};
        busiest = thread->saved > busiest.saved ? *thread : busiest;
    }
    analysis->active_nanoseconds = mp_excess(all.last, all.first);
    analysis->cacheable_share =
        (double)busiest.saved / (double)mp_max(1, mp_excess(busiest.last, busiest.first));
}

bool mp_losses_count(struct mp_analysis *analysis)
{
    struct count count = {.analysis = analysis};
    count.savings = calloc(analysis->process->sites.count + 1, sizeof *count.savings);
    if (!count.savings)
        return false;
    for (size_t i = 0; i < analysis->recording->calls.count; i++)
        count_call(&count, &analysis->recording->calls.items[i]);
    sum_up(&count);
    free(count.savings);
    return true;
}
