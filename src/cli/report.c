/* `millpond report`: the report of `millpond explain`, from recordings. */
#include "cli/commands.h"
#include "cli/forms.h"
#include "cli/options.h"

#include <stdio.h>

static const char help[] =
    "Usage: millpond report [OPTION...] FILE...\n"
    "\n"
    "Prints where memory and time went, from the recordings that `millpond explain`,\n"
    "`millpond run --record` or MILLPOND_RECORD left. Several files give one report, with a row\n"
    "for each process. It needs no GPU.\n"
    "\n"
    "Options:\n" MP_FORMS_HELP "  -h, --help       Print this text\n"
    "\n"
    "Exit status: 0, even with findings; 2 for a bad argument or recording; 3 if a write failed.\n"
    "\n"
    "Examples:\n"
    "  millpond report pipeline.4242.mpr\n"
    "  millpond report job.*.mpr --html job.html\n"
    "  millpond report --json job.mpr | jq .findings\n";

static enum mp_exit fail(enum mp_exit status, const struct mp_problem *problem)
{
    mp_print_failure("report", problem->cause);
    return status;
}

static enum mp_exit report_on(char **files, size_t count, const struct mp_forms *forms)
{
    struct mp_problem problem;
    struct mp_report report;
    if (!mp_forms_check(forms, &problem) || !mp_report_make(files, count, &report, &problem))
        return fail(MP_EXIT_BAD_INPUT, &problem);
    bool is_written = mp_forms_write(forms, &report, &problem);
    mp_report_release(&report);
    return is_written ? MP_EXIT_OK : fail(MP_EXIT_FAILED, &problem);
}

enum mp_exit mp_report_command(char **arguments)
{
    struct mp_forms forms = {0};
    /* The files are gathered at the front of the arguments. */
    size_t count = 0;
    bool takes_options = true;
    for (char **next = arguments + 1; *next; next++) {
        if (!takes_options || **next != '-') {
            arguments[count++] = *next;
        } else if (strcmp(*next, "--") == 0) {
            takes_options = false;
        } else if (mp_option_is_help(*next)) {
            fputs(help, stdout);
            return MP_EXIT_OK;
        } else if (!mp_forms_take_option(&forms, &next)) {
            mp_print_misuse("report", "unknown option", *next);
            return MP_EXIT_BAD_INPUT;
        }
    }
    if (count > 0)
        return report_on(arguments, count, &forms);
    mp_print_misuse("report", "name a recording", NULL);
    return MP_EXIT_BAD_INPUT;
}
