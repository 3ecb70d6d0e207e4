/*
 * A write replaces the records under it, and a read adds one moment to each. Whenever the records
 * have doubled, a sweep drops those whose work the host knows to be done.
 */
#include "history.h"

#include "lanes.h"

#include <stdlib.h>

enum {
    LEAST_WORTH_SWEEPING = 64
};

struct record {
    struct range range;
    /* Tick 0, which precedes everything, if there was none. */
    struct moment write;
    struct clock reads;
};

static struct range *copy_tail(const struct range *range, uint64_t at)
{
    (void)at;
    struct record *tail = new_copy(range, sizeof *tail);
    tail->reads = clock_copy(&tail->reads);
    return &tail->range;
}

static void destroy(struct range *range)
{
    clock_clear(&((struct record *)range)->reads);
    free(range);
}

static const struct range_type record_type = {copy_tail, destroy};

static struct record *first(const struct history *history, uint64_t start, uint64_t end)
{
    return (struct record *)ranges_first(&history->records, start, end);
}

static const struct moment *rival(const struct record *record, const struct access *access)
{
    if (!moment_precedes(record->write, access->after))
        return &record->write;
    return access->writes ? order_first_unordered(&record->reads, access->after) : NULL;
}

bool history_find_conflict(const struct history *history, const struct access *access,
                           uint64_t start, uint64_t end, struct conflict *conflict)
{
    const struct record *record = first(history, start, end);
    for (; record; record = first(history, record->range.end, end)) {
        const struct moment *moment = rival(record, access);
        if (!moment)
            continue;
        conflict->offset = greater(start, record->range.start);
        conflict->wrote = moment == &record->write;
        conflict->moment = *moment;
        return true;
    }
    return false;
}

static struct record *insert(struct history *history, uint64_t start, uint64_t end)
{
    struct record *record = new_zeroed(sizeof *record);
    record->range = (struct range){.start = start, .end = end};
    ranges_insert(&history->records, &record->range);
    return record;
}

static void add_read(struct history *history, struct moment moment, uint64_t start, uint64_t end)
{
    ranges_cut(&history->records, &record_type, start);
    ranges_cut(&history->records, &record_type, end);
    while (start < end) {
        struct record *record = first(history, start, end);
        if (!record || record->range.start > start)
            record = insert(history, start, record ? record->range.start : end);
        order_prune(&record->reads);
        clock_raise(&record->reads, moment);
        start = record->range.end;
    }
}

static void sweep(struct history *history)
{
    static const struct clock nothing;
    static const struct access host_write = {.writes = true, .after = &nothing};
    uint64_t at = 0;
    for (struct record *record; (record = first(history, at, UINT64_MAX));) {
        at = record->range.end;
        if (!rival(record, &host_write))
            ranges_erase(&history->records, &record_type, record->range.start, at);
    }
    history->swept_count = history->records.count;
}

void history_add(struct history *history, const struct access *access, uint64_t start, uint64_t end)
{
    if (history->records.count > 2 * history->swept_count + LEAST_WORTH_SWEEPING)
        sweep(history);
    if (!access->writes) {
        add_read(history, access->moment, start, end);
        return;
    }
    ranges_erase(&history->records, &record_type, start, end);
    insert(history, start, end)->write = access->moment;
}

void history_clear(struct history *history)
{
    ranges_erase(&history->records, &record_type, 0, UINT64_MAX);
}
