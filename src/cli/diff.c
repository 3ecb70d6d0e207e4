/* `millpond diff`: what changed between two recordings. */
#include "report/diff.h"
#include "cli/commands.h"
#include "cli/options.h"

#include <errno.h>

static const char help[] =
    "Usage: millpond diff [--json] BEFORE AFTER\n"
    "\n"
    "Prints what changed between two recordings: memory at the peak, time lost, call sites and\n"
    "findings. Call sites are matched by function and file, so the program may have been rebuilt.\n"
    "Keep the earlier build where it was, or its call sites have no names.\n"
    "\n"
    "Options:\n"
    "  --json        Print JSON, in place of the text\n"
    "  -h, --help    Print this text\n"
    "\n"
    "Exit status: 0, whatever changed; 2 for a bad argument or recording; 3 if a write failed.\n"
    "\n"
    "Examples:\n"
    "  millpond explain -o before.mpr -- ./old/pipeline\n"
    "  millpond explain -o after.mpr -- ./new/pipeline\n"
    "  millpond diff before.mpr after.mpr\n";

typedef bool (*diff_writer)(FILE *file, const struct mp_diff *diff);

static enum mp_exit fail(enum mp_exit status, const char *cause)
{
    mp_print_failure("diff", cause);
    return status;
}

static enum mp_exit print_diff(const struct mp_report *before, const struct mp_report *after,
                               diff_writer writer)
{
    struct mp_diff diff;
    if (!mp_diff_make(before, after, &diff))
        return fail(MP_EXIT_FAILED, strerror(ENOMEM));
    bool is_written = writer(stdout, &diff);
    mp_diff_release(&diff);
    /* Main reports an error of the output. */
    return is_written || ferror(stdout) ? MP_EXIT_OK : fail(MP_EXIT_FAILED, strerror(ENOMEM));
}

static enum mp_exit compare(char **files, diff_writer writer)
{
    struct mp_problem problem;
    struct mp_report before;
    struct mp_report after;
    if (!mp_report_make(&files[MP_BEFORE], 1, &before, &problem))
        return fail(MP_EXIT_BAD_INPUT, problem.cause);
    if (!mp_report_make(&files[MP_AFTER], 1, &after, &problem)) {
        mp_report_release(&before);
        return fail(MP_EXIT_BAD_INPUT, problem.cause);
    }
    enum mp_exit status = print_diff(&before, &after, writer);
    mp_report_release(&after);
    mp_report_release(&before);
    return status;
}

enum mp_exit mp_diff_command(char **arguments)
{
    diff_writer writer = mp_diff_write_text;
    /* The files are gathered at the front of the arguments. */
    size_t count = 0;
    bool takes_options = true;
    for (char **next = arguments + 1; *next; next++) {
        if (!takes_options || **next != '-') {
            arguments[count++] = *next;
        } else if (strcmp(*next, "--") == 0) {
            takes_options = false;
        } else if (strcmp(*next, "--json") == 0) {
            writer = mp_diff_write_json;
        } else if (mp_option_is_help(*next)) {
            fputs(help, stdout);
            return MP_EXIT_OK;
        } else {
            mp_print_misuse("diff", "unknown option", *next);
            return MP_EXIT_BAD_INPUT;
        }
    }
    if (count == MP_SIDES)
        return compare(arguments, writer);
    mp_print_misuse("diff", "name two recordings", NULL);
    return MP_EXIT_BAD_INPUT;
}
