/* Ranges of addresses, sorted once and then searched by halves. All zero is empty. */
#ifndef MILLPOND_REPORT_SYMBOLS_RANGES_H
#define MILLPOND_REPORT_SYMBOLS_RANGES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct mp_code_range {
    uint64_t start;
    uint64_t end;
    /* What lies there, as its owner numbers it. */
    size_t item;
};

struct mp_code_ranges {
    struct mp_code_range *items;
    size_t count;
    size_t capacity;
};

/* Leaves the range out if it is empty, or if memory has run out. */
void mp_code_ranges_add(struct mp_code_ranges *ranges, struct mp_code_range range);
void mp_code_ranges_sort(struct mp_code_ranges *ranges);

/* The last range to start at or before the address, if it holds it; or NULL. */
const struct mp_code_range *mp_code_ranges_find(const struct mp_code_ranges *ranges,
                                                uint64_t address);

#endif
