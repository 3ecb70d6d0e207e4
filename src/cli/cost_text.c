#include "cli/cost_report.h"

#include "trace/escape.h"

#include <inttypes.h>
#include <string.h>

static const char *const titles[MP_COST_ALLOCATORS] = {"cudaMalloc", "Millpond"};

/* Unrounded, so that two figures look equal only if they are. */
static void print_taken(FILE *file, int64_t bytes)
{
    fprintf(file, " %7.10g MiB", (double)bytes / (double)MP_MIB);
}

/* In tenths of a MiB, a block with a small request in it would look empty. */
static void print_rest(FILE *file, uint64_t bytes, const char *state)
{
    if (bytes < MP_DRIVER_BLOCK)
        fprintf(file, ", %.10g KiB %s", (double)bytes / (double)MP_KIB, state);
    else
        fprintf(file, ", %s %s", mp_size_format(bytes).text, state);
}

static void print_rounding(FILE *file, const struct mp_cost_request *request,
                           const millpond_cost *cost)
{
    if (cost->padded_bytes == mp_cost_requested(request))
        return;
    if (request->rows)
        fprintf(file, "pitch %" PRIu64 "; ", cost->padded_bytes / request->rows);
    else if (cost->padded_bytes < MP_DRIVER_BLOCK)
        fprintf(file, "rounded to %" PRIu64 "; ", cost->padded_bytes);
}

static void print_driver_reason(FILE *file, const millpond_cost *cost)
{
    if (cost->padded_bytes >= MP_DRIVER_BLOCK) {
        uint64_t lost = cost->driver_bytes - cost->padded_bytes;
        fputs("whole 2 MiB blocks of its own", file);
        if (lost > 0)
            print_rest(file, lost, "lost");
        return;
    }
    if (cost->driver_bytes > 0)
        fputs("a new 2 MiB block", file);
    else
        fprintf(file, "room in the block of #%" PRIu64, cost->driver_block + 1);
    print_rest(file, cost->driver_room_bytes, "left");
}

static void print_pool_reason(FILE *file, const struct mp_cost_report *report,
                              const millpond_cost *cost)
{
    const char *growth = report->device.has_virtual_memory ? "new pages" : "a new slab";
    fputs(cost->pool_bytes > 0 ? growth : "room in the pool", file);
    print_rest(file, cost->pool_idle_bytes, "idle");
}

static void print_row(FILE *file, const struct mp_cost_report *report,
                      enum mp_cost_allocator allocator, size_t index, int width)
{
    const struct mp_cost_request *request = &report->requests[index];
    const millpond_cost *cost = &report->costs[index];
    int64_t predicted = (int64_t)mp_cost_predicted(cost, allocator);
    bool is_measured = index < report->measured_count[allocator];
    /* A size that could be parsed has nothing to escape. */
    fprintf(file, "%4zu  %-*s", index + 1, width, request->text);
    print_taken(file, predicted);
    if (is_measured)
        print_taken(file, request->measured_bytes[allocator]);
    else if (report->measured_count[allocator] > 0)
        fprintf(file, " %11s", "-");
    fputs(is_measured && request->measured_bytes[allocator] != predicted ? "* " : "  ", file);
    print_rounding(file, request, cost);
    if (cost->padded_bytes == 0)
        fputs("no allocation", file);
    else if (allocator == MP_COST_DRIVER)
        print_driver_reason(file, cost);
    else
        print_pool_reason(file, report, cost);
    fputc('\n', file);
}

static void print_table(FILE *file, const struct mp_cost_report *report,
                        enum mp_cost_allocator allocator)
{
    uint64_t requested = 0;
    uint64_t taken = 0;
    size_t width = strlen("Request");
    for (size_t i = 0; i < report->count; i++) {
        requested += mp_cost_requested(&report->requests[i]);
        taken += mp_cost_predicted(&report->costs[i], allocator);
        width = mp_max(width, strlen(report->requests[i].text));
    }
    fprintf(file, "%s takes %s for the %s requested\n", titles[allocator],
            mp_size_format(taken).text, mp_size_format(requested).text);
    fprintf(file, "%4s  %-*s   Predicted%s  Why\n", "#", (int)width, "Request",
            report->measured_count[allocator] > 0 ? "    Measured" : "");
    for (size_t i = 0; i < report->count; i++)
        print_row(file, report, allocator, i, (int)width);
    fputc('\n', file);
}

static void print_agreement(FILE *file, const struct mp_cost_report *report)
{
    size_t driver = mp_cost_agreeing(report, MP_COST_DRIVER);
    size_t pool = mp_cost_agreeing(report, MP_COST_POOL);
    const size_t *measured = report->measured_count;
    fputs("Measured on ", file);
    mp_print_escaped(file, report->is_emulated ? "the emulator, not a GPU" : report->device_name);
    fprintf(file, ": %zu of %zu agree under cudaMalloc, and %zu of %zu under Millpond.\n", driver,
            measured[MP_COST_DRIVER], pool, measured[MP_COST_POOL]);
    if (driver + pool < measured[MP_COST_DRIVER] + measured[MP_COST_POOL])
        fputs("Those that differ have a *.\n", file);
    if (report->is_integrated)
        fputs("The measurement is noisy: this GPU's memory is the whole system's.\n", file);
    else if (report->seems_shared)
        fputs("The measurement is noisy: another process seems to be using this GPU.\n", file);
}

void mp_cost_print_text(FILE *file, const struct mp_cost_report *report)
{
    print_table(file, report, MP_COST_DRIVER);
    print_table(file, report, MP_COST_POOL);
    bool has_measured =
        report->measured_count[MP_COST_DRIVER] + report->measured_count[MP_COST_POOL] > 0;
    if (has_measured)
        print_agreement(file, report);
    if (!*report->obstacle.text)
        return;
    fputs(has_measured ? "The rest is a prediction only: " : "This is a prediction only: ", file);
    mp_print_escaped(file, report->obstacle.text);
    fputc('\n', file);
}
