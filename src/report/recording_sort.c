/*
 * Work is sorted in place by a quicksort of our own. For ten million kernels the C library's takes
 * several times as long and a third more memory. It takes over where the pivots turn out badly.
 */
#include "report/recording_loader.h"

/* Up to this many items, insertion is the faster. */
#define SHORT_RUN 24
#define DEEPEST_SPLIT 64

struct run {
    struct mp_recorded_work *items;
    size_t count;
    unsigned depth;
};

static inline bool is_before(const struct mp_recorded_work *a, const struct mp_recorded_work *b)
{
    if (a->stream != b->stream)
        return a->stream < b->stream;
    return a->start != b->start ? a->start < b->start : a->end < b->end;
}

static int compare_work(const void *left, const void *right)
{
    return is_before(right, left) - is_before(left, right);
}

static void sort_by_insertion(struct run run)
{
    for (size_t i = 1; i < run.count; i++) {
        struct mp_recorded_work item = run.items[i];
        size_t at = i;
        for (; at > 0 && is_before(&item, &run.items[at - 1]); at--)
            run.items[at] = run.items[at - 1];
        run.items[at] = item;
    }
}

static struct mp_recorded_work choose_pivot(struct run run)
{
    struct mp_recorded_work samples[] = {run.items[run.count / 4], run.items[run.count / 2],
                                         run.items[run.count / 4 * 3]};
    sort_by_insertion((struct run){samples, 3, 0});
    return samples[1];
}

/* Hoare's partition. Returns the length of the first part; neither is empty. */
static size_t split(struct run run)
{
    struct mp_recorded_work pivot = choose_pivot(run);
    for (size_t low = 0, high = run.count - 1;; low++, high--) {
        while (is_before(&run.items[low], &pivot))
            low++;
        while (is_before(&pivot, &run.items[high]))
            high--;
        if (low >= high)
            return high + 1;
        struct mp_recorded_work item = run.items[low];
        run.items[low] = run.items[high];
        run.items[high] = item;
    }
}

static void sort_work(struct mp_recorded_work *items, size_t count)
{
    struct run runs[DEEPEST_SPLIT + 1] = {{items, count, 0}};
    for (size_t waiting = 1; waiting > 0;) {
        struct run run = runs[--waiting];
        if (run.count <= SHORT_RUN) {
            sort_by_insertion(run);
        } else if (run.depth == DEEPEST_SPLIT) {
            qsort(run.items, run.count, sizeof *items, compare_work);
        } else {
            size_t first = split(run);
            runs[waiting++] = (struct run){run.items + first, run.count - first, run.depth + 1};
            runs[waiting++] = (struct run){run.items, first, run.depth + 1};
        }
    }
}

static int compare_overheads(const void *left, const void *right)
{
    const struct mp_recorded_overhead *a = left;
    const struct mp_recorded_overhead *b = right;
    if (a->thread != b->thread)
        return a->thread < b->thread ? -1 : 1;
    return (a->start > b->start) - (a->start < b->start);
}

void mp_recording_sort(struct mp_recording *recording)
{
    sort_work(recording->work.items, recording->work.count);
    if (recording->overheads.count > 0)
        qsort(recording->overheads.items, recording->overheads.count,
              sizeof *recording->overheads.items, compare_overheads);
}
