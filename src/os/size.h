/* Byte counts: their arithmetic, and their text as people write and read it. */
#ifndef MILLPOND_OS_SIZE_H
#define MILLPOND_OS_SIZE_H

#include <stdbool.h>
#include <stdint.h>

#define MP_KIB ((uint64_t)1 << 10)
#define MP_MIB ((uint64_t)1 << 20)
#define MP_GIB ((uint64_t)1 << 30)

static inline uint64_t mp_min(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t mp_max(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

/* a - b, or 0 if b is the greater. */
static inline uint64_t mp_excess(uint64_t a, uint64_t b)
{
    return a > b ? a - b : 0;
}

static inline uint64_t mp_round_down(uint64_t bytes, uint64_t unit)
{
    return bytes / unit * unit;
}

static inline uint64_t mp_round_up(uint64_t bytes, uint64_t unit)
{
    return mp_round_down(bytes + unit - 1, unit);
}

/*
 * Reads "4000", "1.5GiB", "512 MiB", "2G" or "8GB", in any letter case and any locale. K, M, G
 * and T, alone or with "iB", are powers of 1,024; with "B" they are powers of 1,000. Returns
 * false for anything else, and on overflow.
 */
bool mp_size_parse(const char *text, uint64_t *bytes);

struct mp_size_text {
    char text[24];
};

/* "512 B", "1.5 MiB". Use as mp_size_format(bytes).text within one expression. */
struct mp_size_text mp_size_format(uint64_t bytes);

#endif
