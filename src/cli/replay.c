/* `millpond replay`: reads a trace, runs the passes and reports. */
#include "cli/commands.h"
#include "cli/replay_options.h"
#include "cli/replay_recording.h"
#include "cli/replay_report.h"
#include "cli/replay_verify.h"
#include "trace/escape.h"
#include "trace/records.h"

#include <errno.h>
#include <string.h>

/* An emulated device this many times a trace's peak leaves only the limit to run into. */
#define ROOM_FOR_PEAK 4

/* Where a problem lies. */
struct source {
    const char *name;
    bool is_recording;
};

static void print_problem(struct source source, const struct mp_problem *problem)
{
    mp_print_escaped(stderr, source.name);
    if (problem->line > 0)
        fprintf(stderr, source.is_recording ? ": record %u" : ":%u", problem->line);
    fputs(": ", stderr);
    mp_print_escaped(stderr, problem->cause);
    fputc('\n', stderr);
}

static void print_notes(struct source source, const struct mp_trace *trace)
{
    struct mp_problem note;
    if (trace->unknown_frees > 0) {
        mp_problem_set(&note, trace->first_unknown_free_line,
                       "note: skipped this free of an unknown block (%u in all)",
                       trace->unknown_frees);
        print_problem(source, &note);
    }
    if (trace->failed_allocations > 0) {
        mp_problem_set(&note, 0, "note: skipped the allocations that failed when recorded (%u)",
                       trace->failed_allocations);
        print_problem(source, &note);
    }
    if (trace->rounded_line > 0) {
        mp_problem_set(&note, trace->rounded_line,
                       "note: numbers such as 1.2E+06 are taken as exact, but a spreadsheet may "
                       "have rounded them");
        print_problem(source, &note);
    }
}

static void print_omissions(struct source source, const struct mp_omissions *omissions)
{
    struct mp_problem note;
    if (omissions->on_other_devices > 0) {
        mp_problem_set(
            &note, 0, "note: kept the blocks of device %u, and skipped those of other devices (%u)",
            omissions->device, omissions->on_other_devices);
        print_problem(source, &note);
    }
    if (omissions->host_or_managed > 0) {
        mp_problem_set(&note, 0, "note: skipped the blocks of host and managed memory (%u)",
                       omissions->host_or_managed);
        print_problem(source, &note);
    }
    if (omissions->ends_early) {
        mp_problem_set(&note, omissions->record_count,
                       "note: the recording ends here, before its program did");
        print_problem(source, &note);
    }
    if (omissions->is_damaged) {
        mp_problem_set(&note, omissions->record_count + 1,
                       "note: this record is damaged, so only those before it are replayed");
        print_problem(source, &note);
    }
}

static bool read_trace(FILE *file, uint64_t scale, struct mp_replay_report *report)
{
    struct source source = {report->trace_name, mp_records_are_next(file)};
    struct mp_omissions omissions = {0};
    struct mp_problem problem;
    bool is_read = source.is_recording
                       ? mp_replay_read_recording(file, scale, &report->trace, &omissions, &problem)
                       : mp_trace_read(file, scale, &report->trace, &problem);
    if (!is_read) {
        print_problem(source, &problem);
        return false;
    }
    print_notes(source, &report->trace);
    print_omissions(source, &omissions);
    return true;
}

static bool load_trace(const struct mp_replay_options *options, struct mp_replay_report *report)
{
    bool is_input = strcmp(options->path, "-") == 0;
    report->trace_name = is_input ? "<stdin>" : options->path;
    FILE *file = is_input ? stdin : fopen(options->path, "rb");
    if (!file) {
        struct mp_problem problem;
        mp_problem_set(&problem, 0, "cannot open: %s", strerror(errno));
        print_problem((struct source){.name = report->trace_name}, &problem);
        return false;
    }
    bool is_loaded = read_trace(file, options->scale, report);
    if (!is_input)
        fclose(file);
    return is_loaded;
}

/* Without --limit, MILLPOND_LIMIT may have set one. */
static millpond_status apply_limit(uint64_t limit_bytes, struct mp_replay_report *report)
{
    millpond_options options = {.size = sizeof options, .limit_bytes = limit_bytes};
    millpond_status status = MILLPOND_OK;
    if (limit_bytes > 0)
        status = millpond_set_options(MP_DEVICE_ORDINAL, &options);
    if (status == MILLPOND_OK)
        status = millpond_get_options(MP_DEVICE_ORDINAL, &options);
    report->limit_bytes = options.limit_bytes == MILLPOND_NO_LIMIT ? 0 : options.limit_bytes;
    return status;
}

static enum mp_exit set_up(const struct mp_replay_options *options, struct mp_replay_report *report)
{
    mp_device_request_size(ROOM_FOR_PEAK * report->trace.peak_requested_bytes);
    millpond_status status = mp_device_open(&report->device);
    bool is_open = status == MILLPOND_OK;
    if (is_open)
        status = apply_limit(options->limit_bytes, report);
    if (status == MILLPOND_OK)
        return MP_EXIT_OK;
    struct mp_problem problem;
    mp_problem_set(&problem, 0, "%s", millpond_last_error());
    print_problem((struct source){.name = "millpond replay"}, &problem);
    return is_open && status == MILLPOND_ERROR_INVALID_VALUE ? MP_EXIT_BAD_INPUT : MP_EXIT_FAILED;
}

static enum mp_fit judge_fit(const struct mp_replay_report *report)
{
    enum mp_ending ending = report->results[MP_MILLPOND].outcome.ending;
    uint64_t limit = report->limit_bytes;
    if (limit == 0)
        return MP_FIT_UNKNOWN;
    if (ending == MP_FINISHED)
        return MP_FITS;
    bool limit_is_to_blame =
        limit <= report->device.free_bytes || limit < report->trace.peak_requested_bytes;
    return ending == MP_OUT_OF_MEMORY && limit_is_to_blame ? MP_DOES_NOT_FIT : MP_FIT_UNKNOWN;
}

static void run_passes(const struct mp_replay_options *options, struct mp_replay_report *report)
{
    report->result_count = report->device.is_emulated ? 1 : MP_ALLOCATOR_COUNT;
    for (size_t i = 0; i < report->result_count; i++)
        mp_measure_memory(&report->trace, &mp_allocators[i], &report->results[i]);
    if (!report->device.is_emulated) {
        report->repeats = (unsigned)options->repeats;
        mp_measure_times(&report->trace, report->results, report->result_count, report->repeats);
    }
    struct mp_result *pool = &report->results[MP_MILLPOND];
    if (options->verify && pool->outcome.ending == MP_FINISHED)
        report->is_verified =
            mp_verify(&report->trace, pool->allocator, &report->device, &pool->outcome);
    report->fit = judge_fit(report);
}

static enum mp_exit conclude(const struct mp_replay_report *report)
{
    /* On a terminal, or with both sent to one file, the causes then follow the table. */
    fflush(stdout);
    for (size_t i = 0; i < report->result_count; i++) {
        const struct mp_result *result = &report->results[i];
        if (result->outcome.ending == MP_FINISHED)
            continue;
        struct mp_problem problem;
        mp_problem_set(&problem, result->outcome.problem.line, "%s: %s", result->allocator->name,
                       result->outcome.problem.cause);
        print_problem((struct source){report->trace_name, report->trace.is_recording}, &problem);
    }
    enum mp_ending ending = report->results[MP_MILLPOND].outcome.ending;
    if (ending == MP_FINISHED)
        return MP_EXIT_OK;
    return ending == MP_OUT_OF_MEMORY ? MP_EXIT_OUT_OF_MEMORY : MP_EXIT_FAILED;
}

enum mp_exit mp_replay_command(char **arguments)
{
    struct mp_replay_options options;
    if (!mp_replay_options_parse(arguments, &options))
        return MP_EXIT_BAD_INPUT;
    if (options.help) {
        fputs(mp_replay_help, stdout);
        return MP_EXIT_OK;
    }
    struct mp_replay_report report = {0};
    if (!load_trace(&options, &report))
        return MP_EXIT_BAD_INPUT;

    enum mp_exit status = set_up(&options, &report);
    if (status == MP_EXIT_OK) {
        run_passes(&options, &report);
        (options.json ? mp_replay_print_json : mp_replay_print_text)(stdout, &report);
        status = conclude(&report);
    }
    mp_trace_release(&report.trace);
    return status;
}
