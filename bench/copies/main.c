/* Times Millpond's copies and host pool beside the driver's own calls, in one process. */
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

#include "device.h"
#include "groups.h"
#include "options.h"
#include "os/size.h"

enum {
    GROUP_COUNT = 5
};

static const struct group {
    const char *name;
    int (*run)(const struct settings *settings, CUstream stream);
} groups[GROUP_COUNT] = {
    {"pageable", run_pageable}, {"pinned", run_pinned}, {"floor", run_floor}, {"2d", run_2d},
    {"allocate", run_allocate},
};

struct options {
    /* Bit i chooses group i. */
    unsigned groups;
    struct settings settings;
};

const char bench_usage[] =
    "Usage: millpond-bench-copies [OPTION]...\n"
    "  --groups LIST      from pageable, pinned, floor, 2d and allocate, with commas between;\n"
    "                     all by default\n"
    "  --largest SIZE     the largest flat copy or allocation; 1GiB by default\n"
    "  --repeats N        the fewest timings that a median is taken from; 5 by default\n"
    "  --milliseconds N   repeat each case until it has run this long; 50 by default\n"
    "  --pause N          sleep N ms before each timing, so that Millpond's workers do too\n";

static const char *group_name(int index)
{
    return index < GROUP_COUNT ? groups[index].name : NULL;
}

static size_t parse_size(const char *text)
{
    uint64_t bytes = 0;
    if (!mp_size_parse(text, &bytes) || bytes < MP_KIB || bytes > 64 * MP_GIB)
        reject("a size from 1KiB to 64GiB", text);
    return bytes;
}

static struct options parse_options(int argc, char **argv)
{
    static const struct option known[] = {{"groups", required_argument, NULL, 'g'},
                                          {"largest", required_argument, NULL, 'l'},
                                          {"repeats", required_argument, NULL, 'r'},
                                          {"milliseconds", required_argument, NULL, 'm'},
                                          {"pause", required_argument, NULL, 'p'},
                                          {"help", no_argument, NULL, 'h'},
                                          {NULL, 0, NULL, 0}};
    struct options options = {~0U, {.largest_bytes = MP_GIB, .rounds = 5, .milliseconds = 50}};
    for (int key; (key = next_option(argc, argv, known));) {
        if (key == 'g')
            options.groups = parse_list(optarg, group_name);
        else if (key == 'l')
            options.settings.largest_bytes = parse_size(optarg);
        else if (key == 'r')
            options.settings.rounds = parse_count(optarg, MOST_ROUNDS);
        else if (key == 'm')
            options.settings.milliseconds = parse_count(optarg, MOST_MILLISECONDS);
        else
            options.settings.pause_milliseconds = parse_count(optarg, MOST_MILLISECONDS);
    }
    return options;
}

static void print_conditions(const char *device_name, const struct settings *settings)
{
    printf("%s, CUDA driver %d.%d", device_name, mp_cuda.version / 1000,
           mp_cuda.version % 1000 / 10);
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof cores, &cores) == 0)
        printf(", %d cores", CPU_COUNT(&cores));
    if (settings->pause_milliseconds)
        printf(", %u ms idle before each timing", settings->pause_milliseconds);
    printf("\nMedian microseconds, with the wait for the stream. Sync and async are the driver's.\n"
           "A ratio is the driver's best time over Millpond's: above 1, Millpond is faster.\n");
}

int main(int argc, char **argv)
{
    struct options options = parse_options(argc, argv);
    setvbuf(stdout, NULL, _IOLBF, 0);
    char name[128] = "";
    CUstream stream = NULL;
    require(device_open(name, sizeof name));
    require_driver(mp_cuda.stream_create(&stream, CU_STREAM_NON_BLOCKING));
    print_conditions(name, &options.settings);

    int wrong_copies = 0;
    for (int i = 0; i < GROUP_COUNT; i++)
        if (options.groups & 1U << i)
            wrong_copies += groups[i].run(&options.settings, stream);
    require(wrong_copies ? "some copies gave wrong bytes" : NULL);
    return EXIT_SUCCESS;
}
