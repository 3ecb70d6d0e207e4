/* The predictions and measurements of `millpond cost`. */
#ifndef MILLPOND_CLI_COST_REPORT_H
#define MILLPOND_CLI_COST_REPORT_H

#include "os/error.h"
#include "pool/cost.h"

#include <stdio.h>

enum mp_cost_allocator {
    MP_COST_DRIVER,
    MP_COST_POOL,
    MP_COST_ALLOCATORS
};

struct mp_cost_request {
    /* As it was typed. */
    const char *text;
    uint64_t row_bytes;
    /* 0 unless it is pitched. */
    uint64_t rows;
    /* The fall in free memory, which others' frees can make negative. */
    int64_t measured_bytes[MP_COST_ALLOCATORS];
};

struct mp_cost_report {
    size_t count;
    struct mp_cost_request *requests;
    /* Of each request, with a pitch's padding. */
    size_t *sizes;
    millpond_cost *costs;

    /* "" without a GPU. */
    char device_name[256];
    struct mp_cost_device device;
    bool is_emulated;
    bool is_integrated;
    bool seems_shared;
    /* The first so many requests were measured. If that is not all, `obstacle` says why. */
    size_t measured_count[MP_COST_ALLOCATORS];
    struct mp_error_text obstacle;
};

static inline uint64_t mp_cost_predicted(const millpond_cost *cost,
                                         enum mp_cost_allocator allocator)
{
    return allocator == MP_COST_DRIVER ? cost->driver_bytes : cost->pool_bytes;
}

static inline uint64_t mp_cost_requested(const struct mp_cost_request *request)
{
    return request->row_bytes * mp_max(request->rows, 1);
}

/* Enters a fresh context on the first GPU and describes it, or else sets the obstacle. */
bool mp_cost_open_device(struct mp_cost_report *report);

/* Needs the device and the predictions. */
void mp_cost_measure(struct mp_cost_report *report);

/* How many of the measurements equal their predictions. */
size_t mp_cost_agreeing(const struct mp_cost_report *report, enum mp_cost_allocator allocator);

void mp_cost_print_text(FILE *file, const struct mp_cost_report *report);

/* False if memory has run out. */
bool mp_cost_print_json(FILE *file, const struct mp_cost_report *report);

#endif
