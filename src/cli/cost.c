/* `millpond cost`: what each allocation in turn takes from the device. */
#include "cli/commands.h"
#include "cli/cost_report.h"
#include "cli/options.h"
#include "heap/heap.h"

#include <stdlib.h>
#include <string.h>

static const char help[] =
    "Usage: millpond cost [--json] SIZE...\n"
    "\n"
    "Says what each allocation in turn takes from the device, under cudaMalloc and under\n"
    "Millpond, and why. It starts from a fresh context or pool, and frees nothing in between.\n"
    "It needs no GPU. If there is one, it also makes the allocations there, and prints the fall\n"
    "in free memory beside each prediction.\n"
    "\n"
    "A SIZE is bytes, such as 4000, 1.5MiB or 2GB; or WIDTHxROWS, with the width in bytes, for\n"
    "cudaMallocPitch.\n"
    "\n"
    "Options:\n"
    "  --json          Print JSON in place of the text\n"
    "  -h, --help      Print this text\n"
    "\n"
    "Exit status: 0 done, measured or not; 2 bad arguments; 3 another failure.\n"
    "\n"
    "Examples:\n"
    "  millpond cost 4000 18000 18000\n"
    "  millpond cost 1.5MiB 1.5MiB 5760x1080\n"
    "  CUDA_VISIBLE_DEVICES= millpond cost 40GiB     Predict, and leave the GPU alone\n"
    "  millpond cost --json 700KiB | jq '.allocations[].cuda_malloc.predicted_bytes'\n";

static enum mp_exit complain(const char *cause, const char *argument)
{
    mp_print_misuse("cost", cause, argument);
    return MP_EXIT_BAD_INPUT;
}

static enum mp_exit fail(millpond_status status)
{
    fprintf(stderr, "millpond cost: %s\n", millpond_last_error());
    return status == MILLPOND_ERROR_INVALID_VALUE ? MP_EXIT_BAD_INPUT : MP_EXIT_FAILED;
}

/* A width of 0 is refused, because 0x100 is more likely meant as hexadecimal. */
static bool parse_request(const char *text, struct mp_cost_request *request)
{
    request->text = text;
    size_t length = strcspn(text, "xX");
    if (!text[length])
        return mp_size_parse(text, &request->row_bytes);
    char width[64];
    snprintf(width, sizeof width, "%.*s", (int)length, text);
    const char *rows = text + length + 1;
    request->rows = strtoull(rows, NULL, 10);
    return length < sizeof width && mp_size_parse(width, &request->row_bytes) &&
           request->row_bytes > 0 && !rows[strspn(rows, "0123456789")] && request->rows > 0;
}

static enum mp_exit add_request(struct mp_cost_report *report, const char *text)
{
    struct mp_cost_request *request = &report->requests[report->count];
    if (!parse_request(text, request))
        return complain("a size looks like 4000, 1.5MiB or 1920x1080, not", text);
    if (request->row_bytes > MP_MOST_PREDICTED / mp_max(request->rows, 1))
        return complain("no device has room for", text);
    report->sizes[report->count++] =
        request->rows ? mp_heap_size_for(request->row_bytes) * request->rows : request->row_bytes;
    return MP_EXIT_OK;
}

static millpond_status predict(struct mp_cost_report *report)
{
    return mp_predict_costs(report->device, report->sizes, report->count, report->costs);
}

static millpond_status examine(struct mp_cost_report *report)
{
    /* Sizes that cannot be predicted are refused before any time goes on a context. */
    report->device = MP_USUAL_DEVICE;
    millpond_status status = predict(report);
    if (status != MILLPOND_OK || !mp_cost_open_device(report))
        return status;
    status = predict(report);
    if (status == MILLPOND_OK)
        mp_cost_measure(report);
    return status;
}

static enum mp_exit run(char **arguments, struct mp_cost_report *report)
{
    bool wants_json = false;
    for (char **next = arguments + 1; *next; next++) {
        if (mp_option_is_help(*next)) {
            fputs(help, stdout);
            return MP_EXIT_OK;
        }
        if (strcmp(*next, "--json") == 0)
            wants_json = true;
        else if (strncmp(*next, "--", 2) == 0)
            return complain("unknown option", *next);
        else if (add_request(report, *next) != MP_EXIT_OK)
            return MP_EXIT_BAD_INPUT;
    }
    if (report->count == 0)
        return complain("give at least one size, such as", "4000");
    millpond_status status = examine(report);
    if (status != MILLPOND_OK)
        return fail(status);
    if (wants_json)
        return mp_cost_print_json(stdout, report) ? MP_EXIT_OK : fail(mp_fail_host_memory());
    mp_cost_print_text(stdout, report);
    return MP_EXIT_OK;
}

enum mp_exit mp_cost_command(char **arguments)
{
    size_t most = 1;
    while (arguments[most])
        most++;
    struct mp_cost_report report = {.requests = calloc(most, sizeof *report.requests),
                                    .sizes = calloc(most, sizeof *report.sizes),
                                    .costs = calloc(most, sizeof *report.costs)};
    enum mp_exit status = report.requests && report.sizes && report.costs
                              ? run(arguments, &report)
                              : fail(mp_fail_host_memory());
    free(report.requests);
    free(report.sizes);
    free(report.costs);
    return status;
}
