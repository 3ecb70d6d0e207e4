#include "report/symbols_ranges.h"

#include "trace/array.h"

void mp_code_ranges_add(struct mp_code_ranges *ranges, struct mp_code_range range)
{
    /* The linker moves the functions that it discards to address 0. */
    if (range.start != 0 && range.end > range.start)
        (void)MP_ARRAY_APPEND(*ranges, range);
}

/* Of those that start together the first added comes last, and so is found. */
static int compare_ranges(const void *left, const void *right)
{
    const struct mp_code_range *a = left;
    const struct mp_code_range *b = right;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    return (a->item < b->item) - (a->item > b->item);
}

void mp_code_ranges_sort(struct mp_code_ranges *ranges)
{
    if (ranges->count > 0)
        qsort(ranges->items, ranges->count, sizeof *ranges->items, compare_ranges);
}

const struct mp_code_range *mp_code_ranges_find(const struct mp_code_ranges *ranges,
                                                uint64_t address)
{
    size_t low = 0;
    size_t high = ranges->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (ranges->items[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low > 0 && address < ranges->items[low - 1].end ? &ranges->items[low - 1] : NULL;
}
