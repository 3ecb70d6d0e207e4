/* The keys are listed in docs/cost.md. */
#include "cli/cost_report.h"

#include <jansson.h>

/* The driver's and the system's texts need not be UTF-8. */
static json_t *text_or_null(const char *text)
{
    json_t *string = *text ? json_string(text) : json_null();
    return string ? string : json_string("?");
}

static json_t *measurement(const struct mp_cost_report *report, enum mp_cost_allocator allocator,
                           size_t index)
{
    if (index >= report->measured_count[allocator])
        return json_null();
    return json_integer(report->requests[index].measured_bytes[allocator]);
}

static json_t *allocation(const struct mp_cost_report *report, size_t index)
{
    const millpond_cost *cost = &report->costs[index];
    json_t *driver = json_pack("{sI so sI sI}", "predicted_bytes", (json_int_t)cost->driver_bytes,
                               "measured_bytes", measurement(report, MP_COST_DRIVER, index),
                               "block", (json_int_t)cost->driver_block, "room_bytes",
                               (json_int_t)cost->driver_room_bytes);
    json_t *pool = json_pack("{sI so sI}", "predicted_bytes", (json_int_t)cost->pool_bytes,
                             "measured_bytes", measurement(report, MP_COST_POOL, index),
                             "idle_bytes", (json_int_t)cost->pool_idle_bytes);
    return json_pack("{sI sI so so}", "requested_bytes",
                     (json_int_t)mp_cost_requested(&report->requests[index]), "padded_bytes",
                     (json_int_t)cost->padded_bytes, "cuda_malloc", driver, "millpond", pool);
}

static json_t *device(const struct mp_cost_report *report)
{
    if (!*report->device_name)
        return json_null();
    return json_pack("{so sb sb}", "name", text_or_null(report->device_name), "emulated",
                     report->is_emulated, "noisy", report->is_integrated || report->seems_shared);
}

static json_t *agreement(const struct mp_cost_report *report, enum mp_cost_allocator allocator)
{
    return json_pack("{sI sI}", "measured", (json_int_t)report->measured_count[allocator],
                     "agreeing", (json_int_t)mp_cost_agreeing(report, allocator));
}

bool mp_cost_print_json(FILE *file, const struct mp_cost_report *report)
{
    json_t *allocations = json_array();
    bool is_whole = true;
    for (size_t i = 0; i < report->count && is_whole; i++)
        is_whole = json_array_append_new(allocations, allocation(report, i)) == 0;
    json_t *root = json_pack("{so so so so so}", "device", device(report), "unmeasured_reason",
                             text_or_null(report->obstacle.text), "cuda_malloc",
                             agreement(report, MP_COST_DRIVER), "millpond",
                             agreement(report, MP_COST_POOL), "allocations", allocations);
    is_whole = is_whole && root;
    if (is_whole) {
        /* A failed write is reported when the output is flushed. */
        json_dumpf(root, file, JSON_INDENT(2));
        fputc('\n', file);
    }
    json_decref(root);
    return is_whole;
}
