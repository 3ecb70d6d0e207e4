/* The layout with a row for each block, which lives in [lower, upper) on one stream. */
#include "trace/array.h"
#include "trace/layouts.h"

#include "os/libc.h"

enum column {
    ID,
    LOWER,
    UPPER,
    SIZE
};

const struct mp_header mp_lifetimes_header = {
    "id,lower,upper,size", {"id", "lower", "upper", "size"}, 4};

/* The start or the end of a lifetime. */
struct moment {
    uint64_t time;
    uint64_t bytes;
    /* Counts the lifetimes in the order of their rows. */
    size_t lifetime;
    uint32_t line;
    bool is_end;
};

struct moments {
    struct moment *items;
    size_t count;
    size_t capacity;
};

/* Ids are otherwise unused, but a spreadsheet's row of sums would pass for one huge block. */
static bool check_id(struct mp_table *table)
{
    static const char *const labels[] = {"", "total", "total:", "totals", "grand total", "sum"};
    for (size_t i = 0; i < sizeof labels / sizeof *labels; i++) {
        if (strcasecmp(mp_table_text(table, ID), labels[i]) == 0)
            return mp_table_reject(table, ID, "marks a row of sums; delete the row or rename it");
    }
    return true;
}

static bool read_row(struct mp_reader *reader, struct moments *moments)
{
    struct moment start = {.lifetime = moments->count / 2, .line = mp_table_line(reader->table)};
    struct moment end = start;
    end.is_end = true;
    if (!check_id(reader->table) || !mp_table_number(reader->table, LOWER, &start.time) ||
        !mp_table_number(reader->table, UPPER, &end.time) ||
        !mp_reader_size(reader, SIZE, &start.bytes))
        return false;
    if (end.time < start.time)
        return mp_table_reject(reader->table, UPPER, "is less than lower");
    if (end.time == start.time || start.bytes == 0)
        return true;

    struct moment *items =
        mp_array_grow(moments->items, &moments->capacity, moments->count + 2, sizeof *items);
    if (!items)
        return mp_problem_set_no_memory(reader->problem);
    moments->items = items;
    items[moments->count++] = start;
    items[moments->count++] = end;
    return true;
}

/* By time, then ends before starts, then by row: a total order, so any qsort gives one result. */
static int compare_moments(const void *left, const void *right)
{
    const struct moment *a = left;
    const struct moment *b = right;
    if (a->time != b->time)
        return a->time < b->time ? -1 : 1;
    if (a->is_end != b->is_end)
        return a->is_end ? -1 : 1;
    return (a->line > b->line) - (a->line < b->line);
}

static void add_steps(struct mp_reader *reader, struct moments *moments)
{
    size_t *allocations = calloc(moments->count / 2, sizeof *allocations);
    if (!allocations) {
        mp_problem_set_no_memory(reader->problem);
        return;
    }
    qsort(moments->items, moments->count, sizeof *moments->items, compare_moments);
    for (size_t i = 0; i < moments->count && !mp_problem_is_set(reader->problem); i++) {
        const struct moment *moment = &moments->items[i];
        if (moment->is_end) {
            mp_reader_free(reader, allocations[moment->lifetime], 0, moment->line);
        } else {
            allocations[moment->lifetime] = reader->trace->step_count;
            mp_reader_allocate(reader, moment->bytes, 0, moment->line);
        }
    }
    free(allocations);
}

bool mp_read_lifetimes(struct mp_reader *reader)
{
    struct moments moments = {0};
    while (mp_table_next(reader->table) && read_row(reader, &moments))
        continue;
    if (!mp_problem_is_set(reader->problem) && moments.count > 0)
        add_steps(reader, &moments);
    free(moments.items);
    return !mp_problem_is_set(reader->problem);
}
