/* The race detector's memory: for each byte, its last write and the reads since. */
#ifndef MILLPOND_EMULATOR_HISTORY_H
#define MILLPOND_EMULATOR_HISTORY_H

#include "clock.h"
#include "ranges.h"

/* All zeros is empty. */
struct history {
    struct ranges records;
    /* How many records the last sweep left. */
    size_t swept_count;
};

struct access {
    bool writes;
    struct moment moment;
    /* What the access is ordered after. */
    const struct clock *after;
};

struct conflict {
    uint64_t offset;
    bool wrote;
    struct moment moment;
};

/* Whether the access to [start, end) races with an earlier one, and with which. */
bool history_find_conflict(const struct history *history, const struct access *access,
                           uint64_t start, uint64_t end, struct conflict *conflict);

void history_add(struct history *history, const struct access *access, uint64_t start,
                 uint64_t end);

void history_clear(struct history *history);

#endif
