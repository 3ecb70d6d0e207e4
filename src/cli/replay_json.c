/* A replay's report for programs. The keys are a public interface: add, but never rename. */
#include "cli/replay_report.h"

#include "cli/json_writer.h"

static void write_figures(struct mp_json *json, const struct mp_replay_report *report,
                          const struct mp_result *result)
{
    if (report->repeats > 0)
        mp_json_seconds(json, "seconds", result->cost.nanoseconds);
    mp_json_integer(json, "peak_held_bytes", result->peak_held_bytes);
    mp_json_integer(json, "driver_calls", result->cost.driver_calls);
    if (result != &report->results[MP_MILLPOND])
        return;
    mp_json_integer(json, "accounted_peak_bytes", result->accounted_peak_bytes);
    mp_json_integer(json, "fences", result->cost.fences);
    mp_json_integer(json, "page_moves", result->cost.page_moves);
}

static void write_result(struct mp_json *json, const struct mp_replay_report *report,
                         const struct mp_result *result)
{
    static const char *const statuses[] = {
        [MP_FINISHED] = "ok",
        [MP_OUT_OF_MEMORY] = "out_of_memory",
        [MP_UNSUPPORTED] = "unsupported",
        [MP_FAILED] = "failed",
    };
    mp_json_open(json, NULL, '{');
    mp_json_string(json, "name", result->allocator->name);
    mp_json_string(json, "status", statuses[result->outcome.ending]);
    if (result->outcome.ending == MP_FINISHED) {
        write_figures(json, report, result);
    } else {
        mp_json_nonzero(json, "line", result->outcome.problem.line);
        mp_json_string(json, "error", result->outcome.problem.cause);
    }
    mp_json_close(json, '}');
}

void mp_replay_print_json(FILE *file, const struct mp_replay_report *report)
{
    const struct mp_trace *trace = &report->trace;
    const struct mp_result *pool = &report->results[MP_MILLPOND];
    struct mp_json json = {.file = file};
    mp_json_open(&json, NULL, '{');
    mp_json_string(&json, "trace", report->trace_name);
    mp_json_string(&json, "device", report->device.name);
    mp_json_boolean(&json, "emulated", report->device.is_emulated);
    mp_json_integer(&json, "allocations", trace->block_count);
    mp_json_integer(&json, "frees", trace->step_count - trace->block_count);
    mp_json_integer(&json, "unknown_frees", trace->unknown_frees);
    mp_json_integer(&json, "streams", trace->stream_count);
    mp_json_integer(&json, "peak_requested_bytes", trace->peak_requested_bytes);
    if (pool->outcome.ending == MP_FINISHED)
        mp_json_integer(&json, "peak_held_bytes", pool->peak_held_bytes);
    else
        mp_json_null(&json, "peak_held_bytes");
    mp_json_nonzero(&json, "limit_bytes", report->limit_bytes);
    if (report->fit == MP_FIT_UNKNOWN)
        mp_json_null(&json, "fits");
    else
        mp_json_boolean(&json, "fits", report->fit == MP_FITS);
    mp_json_boolean(&json, "verified", report->is_verified);
    mp_json_open(&json, "allocators", '[');
    for (size_t i = 0; i < report->result_count; i++)
        write_result(&json, report, &report->results[i]);
    mp_json_close(&json, ']');
    mp_json_close(&json, '}');
}
