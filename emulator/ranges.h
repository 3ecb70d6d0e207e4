/* A sorted set of disjoint ranges, each embedded as the first member of what it describes. */
#ifndef MILLPOND_EMULATOR_RANGES_H
#define MILLPOND_EMULATOR_RANGES_H

#include "base.h"

/* `start` must not change while the range is in a set. */
struct range {
    uint64_t start;
    uint64_t end;
    struct range *left;
    struct range *right;
};

/* All zeros is an empty set. */
struct ranges {
    struct range *root;
    size_t count;
};

/* How to cut and discard the ranges of one set. */
struct range_type {
    /* Returns a copy that describes the part from `at` on. The caller sets its bounds. */
    struct range *(*copy_tail)(const struct range *range, uint64_t at);
    void (*destroy)(struct range *range);
};

static inline uint64_t range_bytes(const struct range *range)
{
    return range->end - range->start;
}

void ranges_insert(struct ranges *set, struct range *range);
void ranges_remove(struct ranges *set, struct range *range);

/* The lowest range that overlaps [start, end), or NULL. */
struct range *ranges_first(const struct ranges *set, uint64_t start, uint64_t end);

/* The range that holds `position`, or NULL. */
struct range *ranges_at(const struct ranges *set, uint64_t position);

/* Makes two of the range that straddles `at`, if one does. */
void ranges_cut(struct ranges *set, const struct range_type *type, uint64_t at);

/* Leaves nothing in [start, end). */
void ranges_erase(struct ranges *set, const struct range_type *type, uint64_t start, uint64_t end);

#endif
