#include "heap/bins.h"

/* Keeps a search O(1) when a bin is crowded. */
#define MOST_COMPARED 32

static struct mp_range *best_in_bin(struct mp_range *range, uint64_t size)
{
    struct mp_range *best = NULL;
    for (int i = 0; range && i < MOST_COMPARED; range = range->next_in_bin, i++) {
        if (range->size == size)
            return range;
        if (range->size > size && (!best || range->size < best->size))
            best = range;
    }
    return best;
}

struct mp_range *mp_bins_best_fit(const struct mp_bins *bins, uint64_t size)
{
    unsigned bin = mp_bin_of(size);
    struct mp_range *best = best_in_bin(bins->first[bin], size);
    return best ? best : best_in_bin(mp_bins_from(bins, bin + 1), size);
}

static struct mp_range *top_of_rows(const struct mp_bins *bins, uint64_t rows)
{
    if (!rows)
        return NULL;
    unsigned row = mp_highest_bit(rows);
    return bins->first[row * MP_BIN_COLUMNS + mp_highest_bit(bins->columns[row])];
}

struct mp_range *mp_bins_top(const struct mp_bins *bins)
{
    return top_of_rows(bins, bins->rows);
}

struct mp_range *mp_bins_next_up(const struct mp_bins *bins, const struct mp_range *range)
{
    return range->next_in_bin ? range->next_in_bin : mp_bins_from(bins, range->bin + 1U);
}

struct mp_range *mp_bins_next_down(const struct mp_bins *bins, const struct mp_range *range)
{
    if (range->next_in_bin)
        return range->next_in_bin;
    unsigned row = range->bin / MP_BIN_COLUMNS;
    uint32_t columns = bins->columns[row] & ((1U << range->bin % MP_BIN_COLUMNS) - 1);
    if (columns)
        return bins->first[row * MP_BIN_COLUMNS + mp_highest_bit(columns)];
    return top_of_rows(bins, bins->rows & (((uint64_t)1 << row) - 1));
}

const char *mp_bins_validate(const struct mp_bins *bins)
{
    uint64_t bytes = 0;
    for (unsigned bin = 0; bin < MP_BIN_ROWS * MP_BIN_COLUMNS; bin++) {
        uint32_t columns = bins->columns[bin / MP_BIN_COLUMNS];
        if ((bins->first[bin] != NULL) != (columns >> bin % MP_BIN_COLUMNS & 1) ||
            (columns != 0) != (bins->rows >> bin / MP_BIN_COLUMNS & 1))
            return "a bitmap disagrees with its bin";
        const struct mp_range *previous = NULL;
        for (const struct mp_range *range = bins->first[bin]; range; range = range->next_in_bin) {
            if (range->previous_in_bin != previous)
                return "a bin's links disagree";
            if (range->bin != bin || mp_bin_of(range->size) != bin)
                return "a range is in the wrong bin";
            bytes += range->size;
            previous = range;
        }
    }
    if (bytes != bins->bytes)
        return "the bins' byte count is wrong";
    return NULL;
}
