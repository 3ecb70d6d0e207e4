#include "tables.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    TITLE_WIDTH = 36,
    CELL_WIDTH = 16
};

/* One time for each entrant and benchmark. */
struct table {
    const char *heading;
    int first_benchmark;
    int benchmark_count;
    double (*time_of)(const struct measurement *measurement);
};

static double step_time(const struct measurement *measurement)
{
    return measurement->step_time;
}

static double call_time(const struct measurement *measurement)
{
    return measurement->call_time;
}

static const struct table tables[] = {
    {"Idle streams: ns for one free and one allocation; tail: the 99.9th percentile of one call", 0,
     IDLE_BENCHMARKS, call_time},
    {"With a kernel: ns for one free, one allocation and one launch", IDLE_BENCHMARKS,
     KERNEL_BENCHMARKS, step_time},
    {"With a kernel: ns in the free and the allocation alone, with one reading of the clock",
     IDLE_BENCHMARKS, KERNEL_BENCHMARKS, call_time},
};

static bool was_tried(const struct measurement *measurement)
{
    return measurement->valid || measurement->failure[0];
}

static bool has_row(const struct results *results, const struct table *table, int entrant)
{
    for (int i = 0; i < table->benchmark_count; i++)
        if (was_tried(&results->of[entrant][table->first_benchmark + i]))
            return true;
    return false;
}

static bool has_rows(const struct results *results, const struct table *table)
{
    for (int entrant = 0; entrant < ENTRANT_COUNT; entrant++)
        if (has_row(results, table, entrant))
            return true;
    return false;
}

static void print_times(const struct results *results, const struct table *table, int entrant)
{
    printf("%-*s", TITLE_WIDTH, entrants[entrant].title);
    for (int i = 0; i < table->benchmark_count; i++) {
        const struct measurement *measurement = &results->of[entrant][table->first_benchmark + i];
        if (measurement->valid)
            printf("%*.0f", CELL_WIDTH, table->time_of(measurement));
        else
            printf("%*s", CELL_WIDTH, was_tried(measurement) ? "failed" : "-");
    }
    putchar('\n');
}

/* Zero unless every one of them was measured: the best of a few would flatter Millpond. */
static double best_time(const struct results *results, const struct table *table, int benchmark,
                        int first_entrant, int last_entrant)
{
    double best = 0;
    for (int entrant = first_entrant; entrant <= last_entrant; entrant++) {
        const struct measurement *measurement = &results->of[entrant][benchmark];
        if (!measurement->valid)
            return 0;
        if (entrant == first_entrant || table->time_of(measurement) < best)
            best = table->time_of(measurement);
    }
    return best;
}

static void print_ratios(const struct results *results, const struct table *table,
                         const char *title, int first_entrant, int last_entrant)
{
    printf("%-*s", TITLE_WIDTH, title);
    for (int i = table->first_benchmark; i < table->first_benchmark + table->benchmark_count; i++) {
        const struct measurement *ours = &results->of[ENTRANT_MILLPOND][i];
        double theirs = best_time(results, table, i, first_entrant, last_entrant);
        if (ours->valid && theirs > 0)
            printf("%*.2fx", CELL_WIDTH - 1, theirs / table->time_of(ours));
        else
            printf("%*s", CELL_WIDTH, "-");
    }
    putchar('\n');
}

static void print_table(const struct results *results, const struct table *table)
{
    printf("\n%s\n%*s", table->heading, TITLE_WIDTH, "");
    for (int i = 0; i < table->benchmark_count; i++)
        printf("%*s", CELL_WIDTH, benchmarks[table->first_benchmark + i].name);
    putchar('\n');
    for (int entrant = 0; entrant < ENTRANT_COUNT; entrant++)
        if (has_row(results, table, entrant))
            print_times(results, table, entrant);
    if (!has_row(results, table, ENTRANT_MILLPOND))
        return;
    print_ratios(results, table, "  against cudaMallocAsync", ENTRANT_CUDA_ASYNC,
                 ENTRANT_CUDA_ASYNC);
    print_ratios(results, table, "  against best of CUB, RMM, PyTorch", ENTRANT_CUB,
                 ENTRANT_PYTORCH);
}

static void print_counters(const struct measurement measurements[BENCHMARK_COUNT])
{
    bool has_heading = false;
    for (int i = 0; i < BENCHMARK_COUNT; i++) {
        if (!measurements[i].valid)
            continue;
        if (!has_heading)
            printf("\nMillpond while it was timed; memory is as at the end\n"
                   "%-15s%11s%15s%10s%10s%12s%14s\n",
                   "", "steps", "requested MiB", "held MiB", "fences", "page moves",
                   "driver calls");
        has_heading = true;
        const struct allocator_counters *before = &measurements[i].before;
        const struct allocator_counters *after = &measurements[i].after;
        printf("%-15s%11" PRIu64 "%15.1f%10.1f%10" PRIu64 "%12" PRIu64 "%14" PRIu64 "\n",
               benchmarks[i].name, measurements[i].steps, (double)after->requested_bytes / 0x1p20,
               (double)after->held_bytes / 0x1p20, after->fences - before->fences,
               after->page_moves - before->page_moves, after->driver_calls - before->driver_calls);
    }
}

void tables_print(const struct results *results)
{
    for (size_t i = 0; i < sizeof tables / sizeof *tables; i++)
        if (has_rows(results, &tables[i]))
            print_table(results, &tables[i]);
    print_counters(results->of[ENTRANT_MILLPOND]);
}

bool tables_write_csv(const struct results *results, const char *device, const char *path)
{
    FILE *file = fopen(path, "w");
    if (!file)
        return false;
    fputs("device,benchmark,allocator,nanoseconds\n", file);
    for (int i = 0; i < BENCHMARK_COUNT; i++) {
        for (int entrant = 0; entrant < ENTRANT_COUNT; entrant++) {
            const struct measurement *measurement = &results->of[entrant][i];
            if (measurement->valid)
                fprintf(file, "\"%s\",%s,%s,%.0f\n", device, benchmarks[i].name,
                        entrants[entrant].title, measurement->call_time);
        }
    }
    return fclose(file) == 0;
}
