/* The groups that copy. A row of their tables is one copy in both directions. */
#include <math.h>
#include <stdio.h>

#include "copy.h"
#include "groups.h"
#include "os/size.h"

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

enum {
    /* Where glibc's malloc starts a large block in its page. */
    MALLOC_OFFSET = 16,
    PITCH_ALIGNMENT = 512,
    /* The wider image that a region is part of. */
    IMAGE_PITCH = 1920,
    MOST_ROWS = 10240,
    NARROW_ROW_BYTES = 64,
    HEADLINE_BYTES = 256 << 20,
    LABEL_WIDTH = 30
};

static const char *const direction_names[DIRECTION_COUNT] = {"up", "down"};

struct table {
    const struct settings *settings;
    struct buffers buffers;
    int wrong_copies;
    /* Of the latest row. */
    double times[DIRECTION_COUNT][FORM_COUNT];
};

/* One choice for one aspect of a 2D copy's layout. */
struct choice {
    const char *name;
    size_t bytes;
};

static struct table table_open(const struct settings *settings, size_t bytes, CUstream stream)
{
    return (struct table){.settings = settings, .buffers = buffers_create(bytes, stream)};
}

static int table_close(const struct table *table)
{
    buffers_destroy(&table->buffers);
    return table->wrong_copies;
}

static void print_heading(const char *title, const char *labels)
{
    printf("\n%s\n%-*s", title, LABEL_WIDTH, labels);
    printf("%9s%9s%9s%7s", "up: sync", "async", "Millpond", "ratio");
    printf("%12s%9s%9s%7s\n", "down: sync", "async", "Millpond", "ratio");
}

static double ratio(const double times[FORM_COUNT])
{
    return fmin(times[SYNCHRONOUS], times[ASYNCHRONOUS]) / times[MILLPOND];
}

static void run_row(struct table *table, const char *label, struct copy copy)
{
    bool right[DIRECTION_COUNT];
    copy.buffers = &table->buffers;
    printf("%-*s", LABEL_WIDTH, label);
    for (enum direction direction = UP; direction < DIRECTION_COUNT; direction++) {
        double *times = table->times[direction];
        copy.direction = direction;
        right[direction] = copy_is_right(&copy);
        copy_time(&copy, table->settings, times);
        printf("%*.1f %8.1f %8.1f %6.2f", direction == UP ? 9 : 12, times[SYNCHRONOUS],
               times[ASYNCHRONOUS], times[MILLPOND], ratio(times));
    }
    for (enum direction direction = UP; direction < DIRECTION_COUNT; direction++) {
        if (!right[direction])
            printf("  WRONG BYTES %s", direction_names[direction]);
        table->wrong_copies += !right[direction];
    }
    putchar('\n');
}

static void run_flat_row(struct table *table, size_t bytes, void *driver_host, void *millpond_host)
{
    struct copy copy = {
        .driver_host = driver_host,
        .millpond_host = millpond_host,
        .host_pitch = bytes,
        .device_pitch = bytes,
        .row_bytes = bytes,
        .rows = 1,
    };
    run_row(table, mp_size_format(bytes).text, copy);
}

/* What the pageable sizes come to in one direction. */
struct summary {
    double worst_ratio;
    size_t worst_bytes;
    /* At HEADLINE_BYTES, or 0 if that was not run. */
    double synchronous_time;
    double millpond_time;
};

static void summary_add(struct summary *summary, size_t bytes, const double times[FORM_COUNT])
{
    if (!summary->worst_bytes || ratio(times) < summary->worst_ratio) {
        summary->worst_ratio = ratio(times);
        summary->worst_bytes = bytes;
    }
    if (bytes == HEADLINE_BYTES) {
        summary->synchronous_time = times[SYNCHRONOUS];
        summary->millpond_time = times[MILLPOND];
    }
}

static void summary_print(const struct summary *summary, const char *direction)
{
    printf("Pageable %s: worst ratio %.2f, at %s", direction, summary->worst_ratio,
           mp_size_format(summary->worst_bytes).text);
    if (summary->millpond_time > 0)
        printf("; %.2f times sync at %s (%.1f against %.1f GB/s)",
               summary->synchronous_time / summary->millpond_time,
               mp_size_format(HEADLINE_BYTES).text, HEADLINE_BYTES / summary->millpond_time / 1000,
               HEADLINE_BYTES / summary->synchronous_time / 1000);
    putchar('\n');
}

int run_pageable(const struct settings *settings, CUstream stream)
{
    struct table table = table_open(settings, settings->largest_bytes, stream);
    struct summary summaries[DIRECTION_COUNT] = {0};
    unsigned char *host = table.buffers.pageable + MALLOC_OFFSET;
    print_heading("Pageable memory from malloc", "Size");
    for (size_t bytes = MP_KIB; bytes <= settings->largest_bytes; bytes *= 2) {
        run_flat_row(&table, bytes, host, host);
        for (int i = 0; i < DIRECTION_COUNT; i++)
            summary_add(&summaries[i], bytes, table.times[i]);
    }
    for (int i = 0; i < DIRECTION_COUNT; i++)
        summary_print(&summaries[i], direction_names[i]);
    return table_close(&table);
}

int run_pinned(const struct settings *settings, CUstream stream)
{
    static const size_t sizes[] = {MP_KIB, 64 * MP_KIB, 640 * MP_KIB, 16 * MP_MIB, HEADLINE_BYTES};
    size_t largest = mp_min(settings->largest_bytes, HEADLINE_BYTES);
    struct table table = table_open(settings, largest, stream);
    void *driver_host = NULL;
    void *millpond_host = NULL;
    require_driver(mp_cuda.host_alloc(&driver_host, largest + PAGE_BYTES, 0));
    require_ok(
        millpond_host_malloc(&millpond_host, largest + PAGE_BYTES, MILLPOND_HOST_READ_WRITE));

    print_heading("Pinned memory from cuMemHostAlloc and from millpond_host_malloc", "Size");
    for (size_t i = 0; i < COUNT_OF(sizes) && sizes[i] <= largest; i++)
        run_flat_row(&table, sizes[i], driver_host, millpond_host);

    require_ok(millpond_host_free(millpond_host, stream));
    require_driver(mp_cuda.host_free(driver_host));
    return table_close(&table);
}

static struct copy region(const struct table *table, size_t row_bytes, size_t rows,
                          size_t host_pitch, size_t host_offset, size_t device_pitch)
{
    return (struct copy){
        .driver_host = table->buffers.pageable + host_offset,
        .millpond_host = table->buffers.pageable + host_offset,
        .host_pitch = host_pitch,
        .device_pitch = device_pitch,
        .row_bytes = row_bytes,
        .rows = rows,
    };
}

static void run_layout(struct table *table, size_t row_bytes, size_t rows, struct choice host_pitch,
                       struct choice start, struct choice device_pitch)
{
    char label[64];
    snprintf(label, sizeof label, "%-11s%-8s%s", host_pitch.name, start.name, device_pitch.name);
    run_row(table, label,
            region(table, row_bytes, rows, host_pitch.bytes, start.bytes, device_pitch.bytes));
}

/* Layouts differ fiftyfold in the driver, so no single one can speak for a shape. */
static void run_layouts(struct table *table, size_t row_bytes, size_t rows)
{
    /* Always with a gap, so that it differs from packed. */
    const struct choice aligned = {"aligned", mp_round_up(row_bytes + 1, PITCH_ALIGNMENT)};
    const struct choice packed = {"packed", row_bytes};
    const struct choice from_malloc = {"malloc", MALLOC_OFFSET};
    const struct choice host_pitches[] = {packed, {"region", IMAGE_PITCH}};
    const struct choice starts[] = {{"page", 0}, from_malloc, {"odd", 1}};
    const struct choice device_pitches[] = {aligned, packed, {"odd", row_bytes + 37}};

    char title[128];
    snprintf(title, sizeof title, "Pageable, %zu rows of %zu B; device pitch %zu, %zu or %zu", rows,
             row_bytes, aligned.bytes, packed.bytes, device_pitches[2].bytes);
    print_heading(title, "Host rows  start   device");
    for (size_t h = 0; h < COUNT_OF(host_pitches); h++)
        for (size_t s = 0; s < COUNT_OF(starts); s++)
            for (size_t d = 0; d < COUNT_OF(device_pitches); d++)
                run_layout(table, row_bytes, rows, host_pitches[h], starts[s], device_pitches[d]);
    run_layout(table, row_bytes, rows, (struct choice){"odd region", IMAGE_PITCH + 1}, from_malloc,
               aligned);
}

static void run_small_regions(struct table *table)
{
    print_heading("Pageable, a few rows of 64 B: region, malloc, aligned", "Rows");
    for (size_t rows = 8; rows <= 512; rows *= 4) {
        char label[32];
        snprintf(label, sizeof label, "%zu", rows);
        run_row(table, label,
                region(table, NARROW_ROW_BYTES, rows, IMAGE_PITCH, MALLOC_OFFSET, PITCH_ALIGNMENT));
    }
}

int run_2d(const struct settings *settings, CUstream stream)
{
    struct table table = table_open(settings, (size_t)MOST_ROWS * (IMAGE_PITCH + 1), stream);
    printf("\n2D: a region's host pitch is %d and an odd region's %d. The first row starts a page, "
           "or\n%d B (malloc) or 1 B (odd) into one.\n",
           IMAGE_PITCH, IMAGE_PITCH + 1, MALLOC_OFFSET);
    run_layouts(&table, NARROW_ROW_BYTES, MOST_ROWS);
    run_layouts(&table, 1024, 640);
    run_small_regions(&table);
    return table_close(&table);
}
