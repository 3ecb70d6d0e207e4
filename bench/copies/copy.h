/* One copy, timed in the driver's two forms and in Millpond's, and checked. */
#ifndef MILLPOND_BENCH_COPIES_COPY_H
#define MILLPOND_BENCH_COPIES_COPY_H

#include <stdbool.h>

#include "harness.h"

enum {
    PAGE_BYTES = 4096
};

enum direction {
    UP,
    DOWN,
    DIRECTION_COUNT
};

enum form {
    SYNCHRONOUS,
    ASYNCHRONOUS,
    MILLPOND,
    FORM_COUNT
};

/* Each buffer holds the bytes asked for and a page more. The host's are pageable and touched. */
struct buffers {
    CUstream stream;
    CUdeviceptr device;
    /* Starts a page. A check overwrites it. */
    unsigned char *pageable;
    /* Bytes that no check finds by chance. */
    unsigned char *pattern;
    void *pageable_allocation;
};

/* With one row it is a flat copy, and both pitches are row_bytes. */
struct copy {
    const struct buffers *buffers;
    enum direction direction;
    unsigned char *driver_host;
    unsigned char *millpond_host;
    size_t host_pitch;
    size_t device_pitch;
    size_t row_bytes;
    size_t rows;
};

struct buffers buffers_create(size_t bytes, CUstream stream);
void buffers_destroy(const struct buffers *buffers);

/* The median microseconds of each form, from the call until its stream is idle. */
void copy_time(const struct copy *copy, const struct settings *settings, double times[FORM_COUNT]);

/* Whether Millpond copies every row, and nothing between the rows or just after them. */
bool copy_is_right(const struct copy *copy);

#endif
