/*
 * Times Millpond beside other CUDA allocators in one process. Host times differ up to twofold
 * between runs, so all allocators take one benchmark before any takes the next.
 */
#include <stdio.h>
#include <stdlib.h>

#include "device.h"
#include "options.h"
#include "tables.h"

struct options {
    /* Bit i chooses entrant or benchmark i. */
    unsigned entrants;
    unsigned benchmarks;
    struct schedule schedule;
    const char *csv;
};

const char bench_usage[] =
    "Usage: millpond-bench [OPTION]...\n"
    "  --allocators LIST   from none, cuda_malloc, cuda_async, cub, rmm_pool, rmm_arena,\n"
    "                      pytorch and millpond, with commas between; all by default\n"
    "  --benchmarks LIST   from pair, churn, threads, handoff, handback, tail, pair+kernel,\n"
    "                      churn+kernel and threads+kernel; all by default\n"
    "  --csv FILE          also write the times of the calls there, for the chart\n"
    "  --repeats N         how many timings each median is taken from; 5 by default\n"
    "  --milliseconds N    the length of one timing, and half that of the warm-up; 100 by "
    "default\n";

static const char *entrant_name(int index)
{
    return index < ENTRANT_COUNT ? entrants[index].name : NULL;
}

static const char *benchmark_name(int index)
{
    return index < BENCHMARK_COUNT ? benchmarks[index].name : NULL;
}

static struct options parse_options(int argc, char **argv)
{
    static const struct option known[] = {{"allocators", required_argument, NULL, 'a'},
                                          {"benchmarks", required_argument, NULL, 'b'},
                                          {"csv", required_argument, NULL, 'c'},
                                          {"repeats", required_argument, NULL, 'r'},
                                          {"milliseconds", required_argument, NULL, 'm'},
                                          {"help", no_argument, NULL, 'h'},
                                          {NULL, 0, NULL, 0}};
    struct options options = {~0U, ~0U, {.repeats = 5, .milliseconds = 100}, NULL};
    for (int key; (key = next_option(argc, argv, known));) {
        if (key == 'a')
            options.entrants = parse_list(optarg, entrant_name);
        else if (key == 'b')
            options.benchmarks = parse_list(optarg, benchmark_name);
        else if (key == 'c')
            options.csv = optarg;
        else if (key == 'r')
            options.schedule.repeats = parse_count(optarg, MOST_REPEATS);
        else
            options.schedule.milliseconds = parse_count(optarg, MOST_MILLISECONDS);
    }
    return options;
}

/* Leaves NULL for each entrant that will not run. Returns how many failed to load. */
static int load_allocators(unsigned chosen, const struct allocator *allocators[ENTRANT_COUNT])
{
    int failures = 0;
    for (enum entrant_id id = 0; id < ENTRANT_COUNT; id++) {
        if (!(chosen & 1U << id))
            continue;
        const char *cause = NULL;
        allocators[id] = roster_load(id, &cause);
        if (cause)
            printf("%s failed to load: %s\n", entrants[id].title, cause);
        else if (!allocators[id])
            printf("%s is skipped: it was not installed when this was built\n", entrants[id].title);
        failures += cause != NULL;
    }
    return failures;
}

/* Prints each result as it comes, so that a crash loses none. Returns how many failed. */
static int run_benchmark(int index, const struct allocator *allocators[ENTRANT_COUNT],
                         struct schedule schedule, struct results *results)
{
    int failures = 0;
    for (int id = 0; id < ENTRANT_COUNT; id++) {
        if (!allocators[id])
            continue;
        printf("%-16s%-17s", benchmarks[index].name, entrants[id].title);
        fflush(stdout);
        struct measurement *measurement = &results->of[id][index];
        *measurement = measure(allocators[id], &benchmarks[index], schedule);
        if (measurement->valid)
            printf("%9.0f ns, repeats within %.0f%%\n", measurement->call_time,
                   100 * (measurement->spread - 1));
        else
            printf("failed: %s\n", measurement->failure);
        failures += !measurement->valid;
    }
    return failures;
}

int main(int argc, char **argv)
{
    static struct results results;
    struct options options = parse_options(argc, argv);
    const struct allocator *allocators[ENTRANT_COUNT] = {0};
    int failures = load_allocators(options.entrants, allocators);

    char name[128] = "";
    const char *cause = device_open(name, sizeof name);
    if (cause) {
        fprintf(stderr, "millpond-bench: the benchmarks need a GPU: %s\n", cause);
        return EXIT_FAILURE;
    }
    printf("%s, CUDA driver %d.%d; medians of %u timings of %u ms\n\n", name,
           mp_cuda.version / 1000, mp_cuda.version % 1000 / 10, options.schedule.repeats,
           options.schedule.milliseconds);

    const char *kernel_cause = device_load_kernel();
    for (int i = 0; i < BENCHMARK_COUNT; i++) {
        if (!(options.benchmarks & 1U << i))
            continue;
        if (i >= IDLE_BENCHMARKS && kernel_cause) {
            printf("%-16sfailed: cannot load the kernel: %s\n", benchmarks[i].name, kernel_cause);
            failures++;
            continue;
        }
        failures += run_benchmark(i, allocators, options.schedule, &results);
    }
    tables_print(&results);
    if (options.csv && !tables_write_csv(&results, name, options.csv)) {
        perror(options.csv);
        return EXIT_FAILURE;
    }
    return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
