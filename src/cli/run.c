/* `millpond run`: starts a program with the drop-in, and says what the cache did for it. */
#include "cli/child.h"
#include "cli/commands.h"
#include "cli/counters.h"
#include "cli/options.h"
#include "cli/preload.h"
#include "cli/run_files.h"
#include "cli/run_options.h"
#include "pool/variables.h"
#include "trace/escape.h"

#include <inttypes.h>
#include <stdlib.h>

#define NOTHING "millpond: nothing was intercepted: "

static enum mp_exit fail(enum mp_exit status, const char *cause)
{
    mp_print_failure("run", cause);
    return status;
}

static void print_totals(struct mp_totals totals)
{
    char staged[48] = "";
    if (totals.staged_copies > 0)
        snprintf(staged, sizeof staged, ", and staged %" PRIu64 " cop%s", totals.staged_copies,
                 totals.staged_copies == 1 ? "y" : "ies");
    if (totals.allocations > 0 || totals.staged_copies > 0)
        fprintf(stderr, "millpond: served %" PRIu64 " of %" PRIu64 " allocation%s from the cache%s",
                totals.hits, totals.allocations, totals.allocations == 1 ? "" : "s", staged);
    else if (totals.processes > 0)
        fputs(NOTHING "CUDA started, but the program allocated nothing, or only what passes "
                      "through (managed memory, cudaMallocAsync, virtual memory, Millpond's pool)",
              stderr);
    else
        fputs(NOTHING "CUDA never started, or " MP_WAYS_AROUND, stderr);
}

static void print_findings(uint64_t count)
{
    fprintf(stderr, "millpond: %" PRIu64 " finding%s", count, count == 1 ? "" : "s");
}

static void print_recordings(struct mp_run_files *files)
{
    struct mp_problem problem;
    if (mp_run_files_find(files, &problem) && files->count > 0) {
        fputs("; recorded to", stderr);
        mp_run_files_print(files);
    } else {
        fputs("; nothing was recorded", stderr);
    }
    mp_run_files_release(files);
}

/* The options of an enclosing run are not inherited. */
static bool export_options(const struct mp_run_options *options, struct mp_problem *problem)
{
    char limit[24];
    snprintf(limit, sizeof limit, "%" PRIu64, options->limit_bytes);
    mp_preload_forget_options();
    if ((options->no_wait && setenv(MP_RUN_NO_WAIT, "1", 1) != 0) ||
        (options->fast_copy && setenv(MP_RUN_FAST_COPY, "1", 1) != 0) ||
        (options->check &&
         (setenv(MP_RUN_CHECK, "1", 1) != 0 || setenv("MILLPOND_CHECK", "1", 1) != 0)) ||
        (options->has_limit && setenv(MP_RUN_LIMIT, limit, 1) != 0))
        return mp_problem_set_no_memory(problem);
    return true;
}

static enum mp_exit run_without_driver(char **program, const char *reason)
{
    struct mp_problem problem;
    struct mp_child child = {.program = program};
    enum mp_exit status = mp_child_run(&child, &problem);
    if (status != MP_EXIT_OK)
        return fail(status, problem.cause);
    fputs(NOTHING "there is no CUDA driver (", stderr);
    mp_print_escaped(stderr, reason);
    fputs(")\n", stderr);
    return mp_child_end_alike(child.ending);
}

/* The files have no name unless the run is recorded. */
static enum mp_exit run_and_count(const struct mp_run_options *options, const char *folder,
                                  struct mp_run_files *files)
{
    struct mp_problem problem;
    struct mp_counters counters;
    if (!mp_counters_create(&counters, folder, &problem))
        return fail(MP_EXIT_WRAPPER_FAILED, problem.cause);
    struct mp_child child = {.program = options->program};
    enum mp_exit status = mp_child_run(&child, &problem);
    struct mp_totals totals = mp_counters_collect(&counters);
    if (status != MP_EXIT_OK)
        return fail(status, problem.cause);
    if (options->check && totals.processes > 0)
        print_findings(totals.findings);
    else
        print_totals(totals);
    if (files->name)
        print_recordings(files);
    fputc('\n', stderr);
    status = mp_child_end_alike(child.ending);
    return status == MP_EXIT_OK && options->check && totals.findings > 0 ? MP_EXIT_FINDINGS
                                                                         : status;
}

enum mp_exit mp_run_command(char **arguments)
{
    /* Each line is one write, so that those of many ranks do not mix. */
    setvbuf(stderr, NULL, _IOLBF, BUFSIZ);
    struct mp_run_options options;
    if (!mp_run_options_parse(arguments, &options))
        return MP_EXIT_WRAPPER_FAILED;
    if (options.help) {
        fputs(mp_run_help, stdout);
        return MP_EXIT_OK;
    }
    millpond_options host_options;
    if (options.fast_copy && mp_host_variables_read(&host_options) != MILLPOND_OK)
        return fail(MP_EXIT_WRAPPER_FAILED, millpond_last_error());
    struct mp_problem problem;
    struct mp_run_files files = {.name = NULL};
    if (options.record && !(mp_option_is_file("--record", options.record, &problem) &&
                            mp_run_files_prepare(&files, options.record, &problem)))
        return fail(MP_EXIT_WRAPPER_FAILED, problem.cause);
    struct mp_preload preload;
    bool has_driver = mp_preload_find_driver(&preload, &problem);
    if (has_driver && !(mp_preload_apply(&preload, &problem) && export_options(&options, &problem)))
        return fail(MP_EXIT_WRAPPER_FAILED, problem.cause);
    if (options.quiet)
        return fail(mp_child_become(options.program, &problem), problem.cause);
    return has_driver ? run_and_count(&options, preload.folder.text, &files)
                      : run_without_driver(options.program, problem.cause);
}
