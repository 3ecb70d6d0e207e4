/* What work does to memory when its turn comes. */
#include "work.h"

#include "contents.h"
#include "space.h"

#include <stdlib.h>
#include <string.h>

/* Device rows this close are written in batches, each of which costs one extent. */
#define WIDEST_BATCHED_GAP 1024
#define BATCH_BYTES MIB

/* Present only under ThreadSanitizer. */
__attribute__((weak)) void __tsan_acquire(void *address);

/* A run of physical bytes: on the host, or else in `contents`. None if `bytes` is 0. */
struct place {
    unsigned char *host;
    struct ranges *contents;
    uint64_t offset;
    uint64_t bytes;
};

static struct place translate(struct operand operand, uint64_t skipped)
{
    uint64_t address = operand.address + skipped;
    if (operand.is_pageable)
        return (struct place){.host = as_pointer(address), .bytes = UINT64_MAX};
    struct region *region = space_first(address, address + 1);
    if (!region)
        return (struct place){0};
    struct backing *backing = region->backing;
    uint64_t offset = address - region->range.start;
    return (struct place){backing->host ? backing->host + offset : NULL, &backing->contents, offset,
                          region->range.end - address};
}

static void fill_place(struct place target, uint32_t pattern, uint64_t bytes)
{
    if (!target.host)
        contents_fill(target.contents, target.offset, pattern, bytes);
    else if (bytes == sizeof pattern && (uintptr_t)target.host % sizeof pattern == 0)
        /* A single word is a flag, which the host may be watching. */
        __atomic_store_n((uint32_t *)(void *)target.host, pattern, __ATOMIC_RELEASE);
    else
        pattern_expand(target.host, (uintptr_t)target.host, pattern, bytes);
}

static void fill(const struct work *work)
{
    for (uint64_t done = 0; done < work->bytes;) {
        struct place target = translate(work->target, done);
        uint64_t bytes = lesser(work->bytes - done, target.bytes);
        if (bytes == 0)
            return;
        fill_place(target, work->value, bytes);
        done += bytes;
    }
}

static void copy_place(struct place target, struct place source, uint64_t bytes)
{
    if (target.host && source.host)
        memmove(target.host, source.host, bytes);
    else if (target.host)
        contents_read(source.contents, source.offset, target.host, bytes);
    else if (source.host)
        contents_write(target.contents, target.offset, source.host, bytes);
    else
        contents_copy(target.contents, target.offset, source.contents, source.offset, bytes);
}

static void copy_run(struct operand to, struct operand from, uint64_t run_bytes)
{
    for (uint64_t done = 0; done < run_bytes;) {
        struct place target = translate(to, done);
        struct place source = translate(from, done);
        uint64_t bytes = lesser(run_bytes - done, lesser(target.bytes, source.bytes));
        if (bytes == 0)
            return;
        copy_place(target, source, bytes);
        done += bytes;
    }
}

static struct operand at_row(struct operand operand, uint64_t row)
{
    operand.address += row * operand.pitch;
    return operand;
}

static struct operand in_scratch(void *scratch, uint64_t pitch)
{
    return (struct operand){.address = (uintptr_t)scratch, .pitch = pitch, .is_pageable = true};
}

static void copy_rows(struct operand to, struct operand from, uint64_t row_bytes, uint64_t rows)
{
    for (uint64_t row = 0; row < rows; row++)
        copy_run(at_row(to, row), at_row(from, row), row_bytes);
}

/* Copies from `row` on, and returns how many rows. Nothing sees a batch's gaps being rewritten. */
static uint64_t copy_batch(const struct work *work, uint64_t row)
{
    struct operand to = at_row(work->target, row);
    struct operand from = at_row(work->source, row);
    struct place target = translate(to, 0);
    uint64_t rows = lesser(lesser(target.bytes, BATCH_BYTES) / to.pitch, work->further_rows - row);
    if (target.host || rows < 2 || to.pitch - work->bytes > WIDEST_BATCHED_GAP) {
        copy_run(to, from, work->bytes);
        return 1;
    }
    uint64_t bytes = rows * to.pitch;
    void *scratch = new_zeroed(bytes);
    contents_read(target.contents, target.offset, scratch, bytes);
    copy_rows(in_scratch(scratch, to.pitch), from, work->bytes, rows);
    contents_write(target.contents, target.offset, scratch, bytes);
    free(scratch);
    return rows;
}

static void copy(const struct work *work)
{
    bool is_dense = work->target.pitch == work->bytes && work->source.pitch == work->bytes;
    if (work->further_rows == 0 || is_dense) {
        copy_run(work->target, work->source, work_reach(work, &work->target));
        return;
    }
    for (uint64_t row = 0; row <= work->further_rows;)
        row += copy_batch(work, row);
}

void *work_stage(struct work *work)
{
    if (work->bytes == 0)
        return NULL;
    uint64_t rows = work->further_rows + 1;
    void *snapshot = new_zeroed(rows * work->bytes);
    struct operand staged = in_scratch(snapshot, work->bytes);
    copy_rows(staged, work->source, work->bytes, rows);
    work->source = staged;
    return snapshot;
}

/* A plain store opens a gate on a GPU, so ThreadSanitizer must not call it a race with this. */
__attribute__((no_sanitize_thread, noinline)) static uint32_t watch_word(void *address)
{
    uint32_t word = *(volatile uint32_t *)address;
    __sync_synchronize();
    if (__tsan_acquire)
        __tsan_acquire(address);
    return word;
}

static bool gate_is_open(const struct work *gate)
{
    struct place place = translate(gate->source, 0);
    uint32_t word = 0;
    if (place.bytes < sizeof word)
        return true;
    if (place.host)
        word = watch_word(place.host);
    else
        contents_read(place.contents, place.offset, &word, sizeof word);
    switch (gate->comparison) {
    case GATE_AT_LEAST:
        return word - gate->value <= INT32_MAX;
    case GATE_EQUAL:
        return word == gate->value;
    case GATE_AND:
        return (word & gate->value) != 0;
    default:
        return (word | gate->value) != UINT32_MAX;
    }
}

bool work_perform(const struct work *work)
{
    if (work->kind == WORK_GATE)
        return gate_is_open(work);
    if (work->kind == WORK_FILL)
        fill(work);
    else if (work->kind == WORK_COPY)
        copy(work);
    else
        work->function(work->argument);
    return true;
}
