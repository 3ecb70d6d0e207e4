/* `millpond explain`: starts a program with a drop-in that only records, and reports on it. */
#include "cli/child.h"
#include "cli/counters.h"
#include "cli/explain_options.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/preload.h"
#include "cli/run_files.h"
#include "os/os.h"
#include "os/process.h"
#include "trace/escape.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#define NOTHING "millpond: nothing was recorded: "
/* It leaves a file's name room for a host, a rank and a pid. */
#define LONGEST_PROGRAM_NAME 100

struct session {
    struct mp_explain_options options;
    struct mp_path default_name;
    struct mp_run_files files;
    struct mp_child child;
    /* Why there is no driver, if there is none. */
    struct mp_problem no_driver;
    bool has_cuda_started;
};

static enum mp_exit fail(enum mp_exit status, const struct mp_problem *problem)
{
    mp_print_failure("explain", problem->cause);
    return status;
}

static bool check_apart(const char *output, const char *recording, struct mp_problem *problem)
{
    return !output || !mp_output_is_same(output, recording) ||
           mp_problem_set(problem, 0, "will not replace %s, which is the recording", output);
}

static bool prepare_files(struct session *session, struct mp_problem *problem)
{
    const struct mp_explain_options *options = &session->options;
    snprintf(session->default_name.text, sizeof session->default_name.text,
             "%.*s.%d" MP_RECORDING_SUFFIX, LONGEST_PROGRAM_NAME,
             mp_os_file_name(options->program[0]), (int)getpid());
    const char *name = options->recording ? options->recording : session->default_name.text;
    return (!options->recording || mp_option_is_file("-o", name, problem)) &&
           mp_forms_check(&options->forms, problem) &&
           check_apart(options->forms.html, name, problem) &&
           check_apart(options->forms.perfetto, name, problem) &&
           mp_run_files_prepare(&session->files, name, problem);
}

/* The options of an enclosing run are not inherited. */
static bool export_options(const struct mp_explain_options *options, struct mp_problem *problem)
{
    char until[24];
    snprintf(until, sizeof until, "%" PRIu64, mp_os_calendar_time() + options->duration);
    mp_preload_forget_options();
    if (setenv(MP_RUN_OBSERVE, "1", 1) != 0 ||
        (options->duration > 0 && setenv(MP_RUN_UNTIL, until, 1) != 0))
        return mp_problem_set(problem, 0, "%s", strerror(errno));
    return true;
}

static enum mp_exit run_program(struct session *session, struct mp_problem *problem)
{
    session->child = (struct mp_child){.program = session->options.program,
                                       .keeps_output = true,
                                       .patience = session->options.duration};
    struct mp_preload preload;
    if (!mp_preload_find_driver(&preload, &session->no_driver))
        return mp_child_run(&session->child, problem);
    struct mp_counters counters;
    if (!mp_preload_apply(&preload, problem) || !export_options(&session->options, problem) ||
        !mp_counters_create(&counters, preload.folder.text, problem))
        return MP_EXIT_WRAPPER_FAILED;
    enum mp_exit status = mp_child_run(&session->child, problem);
    session->has_cuda_started = mp_counters_collect(&counters).processes > 0;
    return status;
}

static void say_why_nothing(const struct session *session)
{
    if (mp_problem_is_set(&session->no_driver)) {
        fputs(NOTHING "there is no CUDA driver (", stderr);
        mp_print_escaped(stderr, session->no_driver.cause);
        fputs(")\n", stderr);
    } else if (session->has_cuda_started) {
        fputs(NOTHING "CUDA started, but left no file: the disk may be full, or the program may "
                      "have changed " MP_RECORD_VARIABLE " or its user\n",
              stderr);
    } else {
        fprintf(stderr, NOTHING "CUDA %s, or " MP_WAYS_AROUND "\n",
                session->child.is_running ? "did not start within the duration" : "never started");
    }
}

static void say_next_command(const struct session *session)
{
    fputs("millpond: for timelines and every call site, run: millpond report", stderr);
    mp_run_files_print(&session->files);
    fputs(" --html report.html\n", stderr);
}

static void say_recordings(const struct session *session)
{
    fputs("millpond: recorded to", stderr);
    mp_run_files_print(&session->files);
    fputc('\n', stderr);
}

static bool report_on_run(struct session *session, struct mp_problem *problem)
{
    struct mp_run_files *files = &session->files;
    if (!mp_run_files_find(files, problem))
        return false;
    if (files->count == 0) {
        say_why_nothing(session);
        return true;
    }
    if (session->child.is_running)
        mp_run_files_await_ends(files);
    struct mp_report report;
    bool is_made = mp_report_make(files->found, files->count, &report, problem);
    bool is_written = is_made && mp_forms_write(&session->options.forms, &report, problem);
    if (is_made)
        mp_report_release(&report);
    if (is_made && !session->options.forms.html)
        say_next_command(session);
    else
        say_recordings(session);
    return is_written;
}

/* A failure of the program's own comes before a failure to report on it. */
static enum mp_exit finish(struct session *session)
{
    struct mp_problem problem;
    mp_child_allow_interruption(&session->child);
    enum mp_exit status =
        report_on_run(session, &problem) ? MP_EXIT_OK : fail(MP_EXIT_WRAPPER_FAILED, &problem);
    mp_run_files_release(&session->files);
    if (mp_child_is_still_running(&session->child)) {
        fprintf(stderr, "millpond: the program (pid %d) is still running, unrecorded\n",
                (int)session->child.pid);
        return status;
    }
    return session->child.ending == 0 ? status : mp_child_end_alike(session->child.ending);
}

enum mp_exit mp_explain_command(char **arguments)
{
    /* Each line is one write, so that those of many ranks do not mix. */
    setvbuf(stderr, NULL, _IOLBF, BUFSIZ);
    struct session session = {.has_cuda_started = false};
    if (!mp_explain_options_parse(arguments, &session.options))
        return MP_EXIT_WRAPPER_FAILED;
    if (session.options.help) {
        fputs(mp_explain_help, stdout);
        return MP_EXIT_OK;
    }
    struct mp_problem problem;
    if (!prepare_files(&session, &problem))
        return fail(MP_EXIT_WRAPPER_FAILED, &problem);
    enum mp_exit status = run_program(&session, &problem);
    return status == MP_EXIT_OK ? finish(&session) : fail(status, &problem);
}
