/*
 * Ranges of addresses filed by size: a two-level segregated fit. Each power of two is a row of 32
 * bins, and two levels of bitmaps find the next bin in use, so every operation is O(1) and a fit
 * is within 3% of the best one. All zero is empty.
 */
#ifndef MILLPOND_HEAP_BINS_H
#define MILLPOND_HEAP_BINS_H

#include "os/compiler.h"

#include <stdbool.h>

/* Every address and size is a multiple of this. */
#define MP_ALIGNMENT 512U
/* No range is larger. */
#define MP_LARGEST_RANGE ((uint64_t)1 << 44)
/* A smaller range between live blocks is not worth offering to other streams. */
#define MP_LARGE_RANGE ((uint64_t)64 << 10)

#define MP_BIN_ROWS 32U
#define MP_BIN_COLUMNS 32U
#define MP_BIN_COLUMN_BITS 5U

struct mp_interval {
    uint64_t start;
    uint64_t end;
};

struct mp_range {
    uint64_t address;
    uint64_t size;
    /* Its neighbours in address order. */
    struct mp_range *below;
    struct mp_range *above;
    union {
        struct {
            struct mp_range *next_in_bin;
            struct mp_range *previous_in_bin;
        };
        /* A live block is in no bin. `claims` is NULL, or one allocation that the block owns. */
        struct {
            struct mp_range *next_in_table;
            struct mp_claims *claims;
        };
    };
    /* The number of the fence that covers the work of this memory's earlier owners; 0 for none. */
    uint64_t serial;
    union {
        /* In an idle range under the open fence: the fence before that covers all but this part. */
        struct mp_interval unfenced;
        /* In a live block of host memory: what keeps it so. */
        struct {
            uint64_t owners;
            uint64_t fences;
        };
    };
    uint16_t bin;
    uint16_t padding;
    uint8_t state;
};

struct mp_bins {
    uint64_t bytes;
    uint64_t rows;
    uint32_t columns[MP_BIN_ROWS];
    struct mp_range *first[MP_BIN_ROWS * MP_BIN_COLUMNS];
};

static inline uint64_t mp_range_end(const struct mp_range *range)
{
    return range->address + range->size;
}

static inline unsigned mp_bin_of(uint64_t size)
{
    uint64_t units = size / MP_ALIGNMENT;
    unsigned shift = mp_highest_bit(units | MP_BIN_COLUMNS) - MP_BIN_COLUMN_BITS;
    return shift * MP_BIN_COLUMNS + (unsigned)(units >> shift);
}

MP_INLINE void mp_bins_insert(struct mp_bins *bins, struct mp_range *range)
{
    unsigned bin = mp_bin_of(range->size);
    struct mp_range *next = bins->first[bin];
    range->bin = (uint16_t)bin;
    range->next_in_bin = next;
    /* Whether a bin is empty is hard to predict, so select the store instead of branching. */
    (next ? next : range)->previous_in_bin = range;
    range->previous_in_bin = NULL;
    bins->first[bin] = range;
    bins->columns[bin / MP_BIN_COLUMNS] |= 1U << bin % MP_BIN_COLUMNS;
    bins->rows |= (uint64_t)1 << bin / MP_BIN_COLUMNS;
    bins->bytes += range->size;
}

MP_INLINE void mp_bins_remove(struct mp_bins *bins, struct mp_range *range)
{
    unsigned bin = range->bin;
    unsigned row = bin / MP_BIN_COLUMNS;
    struct mp_range *next = range->next_in_bin;
    struct mp_range *previous = range->previous_in_bin;
    (next ? next : range)->previous_in_bin = previous;
    *(previous ? &previous->next_in_bin : &bins->first[bin]) = next;
    bins->columns[row] &= ~((uint32_t)!bins->first[bin] << bin % MP_BIN_COLUMNS);
    bins->rows &= ~((uint64_t)!bins->columns[row] << row);
    bins->bytes -= range->size;
}

/* The first range of the lowest bin in use from `bin` up, or NULL. */
MP_INLINE struct mp_range *mp_bins_from(const struct mp_bins *bins, unsigned bin)
{
    unsigned row = bin / MP_BIN_COLUMNS;
    uint32_t columns = bins->columns[row] & (~0U << bin % MP_BIN_COLUMNS);
    if (!columns) {
        uint64_t rows = bins->rows & (~(uint64_t)1 << row);
        if (!rows)
            return NULL;
        row = mp_lowest_bit(rows);
        columns = bins->columns[row];
    }
    return bins->first[row * MP_BIN_COLUMNS + mp_lowest_bit(columns)];
}

/* A range of at least `size`, or NULL. It may miss one that is under 3% larger. */
MP_INLINE struct mp_range *mp_bins_fit(const struct mp_bins *bins, uint64_t size)
{
    unsigned bin = mp_bin_of(size);
    struct mp_range *range = mp_bins_from(bins, bin);
    if (MP_UNLIKELY(range && range->size < size))
        return mp_bins_from(bins, bin + 1);
    return range;
}

/* Slower and closer: it also compares the ranges within a bin. */
struct mp_range *mp_bins_best_fit(const struct mp_bins *bins, uint64_t size);

/* A range of the highest bin in use, or NULL. */
struct mp_range *mp_bins_top(const struct mp_bins *bins);

/* These visit every range, by rising or by falling bin. They return NULL after the last. */
struct mp_range *mp_bins_next_up(const struct mp_bins *bins, const struct mp_range *range);
struct mp_range *mp_bins_next_down(const struct mp_bins *bins, const struct mp_range *range);

/* Returns NULL, or the invariant that is broken. */
const char *mp_bins_validate(const struct mp_bins *bins);

#endif
