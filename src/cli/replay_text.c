/* A replay's report for people. */
#include "cli/replay_report.h"

#include "os/size.h"
#include "report/text_lines.h"
#include "trace/escape.h"

#include <inttypes.h>

/* One unit for all that a reader compares, unless it would round to nothing. */
static struct mp_amount in_mebibytes(uint64_t bytes)
{
    struct mp_amount amount;
    if (bytes < 10 * MP_MIB)
        snprintf(amount.text, sizeof amount.text, "%s", mp_size_format(bytes).text);
    else
        snprintf(amount.text, sizeof amount.text, "%.26s MiB",
                 mp_count_amount(bytes / MP_MIB + (bytes % MP_MIB >= MP_MIB / 2)).text);
    return amount;
}

static void print_heading(FILE *file, const struct mp_replay_report *report)
{
    const struct mp_trace *trace = &report->trace;
    size_t frees = trace->step_count - trace->block_count;
    mp_print_escaped(file, report->trace_name);
    fprintf(file, ": %s and %s on %s\n", mp_noun_amount(trace->block_count, "allocation").text,
            mp_noun_amount(frees, "free").text, mp_noun_amount(trace->stream_count, "stream").text);

    const struct mp_device *device = &report->device;
    if (*device->fallback_reason) {
        fputs("No GPU: ", file);
        mp_print_escaped(file, device->fallback_reason);
        fputc('\n', file);
    }
    if (device->is_emulated)
        fputs("Device: the emulator, so there are no times and no other allocators\n", file);
    else
        fprintf(file, "Device: %s\n", device->name);
    fprintf(file, "Peak requested: %s\n\n", in_mebibytes(trace->peak_requested_bytes).text);
}

static void print_failed_row(FILE *file, const struct mp_trace *trace,
                             const struct mp_outcome *outcome)
{
    if (outcome->ending == MP_UNSUPPORTED)
        fputs("  unsupported", file);
    else
        fputs(outcome->ending == MP_OUT_OF_MEMORY ? "  out of memory" : "  failed", file);
    if (outcome->problem.line > 0)
        fprintf(file, " at %s %u", mp_trace_line_word(trace), outcome->problem.line);
    fputc('\n', file);
}

static void print_row(FILE *file, const struct mp_replay_report *report,
                      const struct mp_result *result)
{
    fprintf(file, "%-15s", result->allocator->name);
    if (result->outcome.ending != MP_FINISHED) {
        print_failed_row(file, &report->trace, &result->outcome);
        return;
    }
    if (report->repeats > 0)
        fprintf(file, " %9.2f ms", (double)result->cost.nanoseconds / 1e6);
    fprintf(file, " %13s %16.3f %14s\n", in_mebibytes(result->peak_held_bytes).text,
            (double)result->peak_held_bytes / (double)report->trace.peak_requested_bytes,
            mp_count_amount(result->cost.driver_calls).text);
}

static void print_table(FILE *file, const struct mp_replay_report *report)
{
    fprintf(file, "%-15s", "Allocator");
    if (report->repeats > 0)
        fprintf(file, " %12s", "Time");
    fprintf(file, " %13s %16s %14s\n", "Peak held", "Held/requested", "Driver calls");
    for (size_t i = 0; i < report->result_count; i++)
        print_row(file, report, &report->results[i]);
    fputc('\n', file);
    if (report->repeats > 1)
        fprintf(file, "Each time is the median of %u runs from an empty pool.\n", report->repeats);
}

static void print_fit(FILE *file, const struct mp_replay_report *report)
{
    struct mp_size_text limit = mp_size_format(report->limit_bytes);
    if (report->fit == MP_FITS)
        fprintf(file, "The trace fits in %s.\n", limit.text);
    else if (report->fit == MP_DOES_NOT_FIT)
        fprintf(file, "The trace does not fit in %s.\n", limit.text);
    else if (report->results[MP_MILLPOND].outcome.ending == MP_OUT_OF_MEMORY)
        fprintf(file,
                "The device has only %s free, so it cannot tell if the trace fits in %s.\n"
                "The emulator can: run again with CUDA_VISIBLE_DEVICES set to nothing.\n",
                mp_size_format(report->device.free_bytes).text, limit.text);
}

void mp_replay_print_text(FILE *file, const struct mp_replay_report *report)
{
    print_heading(file, report);
    print_table(file, report);
    const struct mp_result *pool = &report->results[MP_MILLPOND];
    if (pool->outcome.ending == MP_FINISHED)
        fprintf(file, "By its own account Millpond held at most %s, with %s and %s.\n",
                in_mebibytes(pool->accounted_peak_bytes).text,
                mp_noun_amount(pool->cost.fences, "fence").text,
                mp_noun_amount(pool->cost.page_moves, "page move").text);
    if (report->is_verified)
        fputs("Verified: every block was aligned, overlapped no other and kept its pattern.\n",
              file);
    if (report->limit_bytes > 0)
        print_fit(file, report);
}
