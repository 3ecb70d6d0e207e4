/* What work does to memory when its turn comes. */
#include "work.h"

#include "contents.h"
#include "space.h"

#include <string.h>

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
    else if (bytes == sizeof pattern && target.offset % sizeof pattern == 0)
        /* A single word is a flag, which the host may be watching. */
        __atomic_store_n((uint32_t *)(void *)target.host, pattern, __ATOMIC_RELEASE);
    else
        pattern_expand(target.host, target.offset, pattern, bytes);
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

static void copy(const struct work *work)
{
    for (uint64_t done = 0; done < work->bytes;) {
        struct place target = translate(work->target, done);
        struct place source = translate(work->source, done);
        uint64_t bytes = lesser(work->bytes - done, lesser(target.bytes, source.bytes));
        if (bytes == 0)
            return;
        copy_place(target, source, bytes);
        done += bytes;
    }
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
