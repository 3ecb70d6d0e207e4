/* `millpond doctor`: examines the machine and reports. */
#include "cli/commands.h"
#include "cli/doctor_exam.h"
#include "cli/doctor_options.h"
#include "os/os.h"
#include "trace/escape.h"

#include <stdlib.h>

/* Of the 10 seconds promised, the rest is for the run in progress and for the driver's exit. */
#define BUDGET_NANOSECONDS 8000000000U

static enum mp_exit conclude(const struct mp_doctor_report *report)
{
    if (report->fault == MP_FAULT_NONE)
        return MP_EXIT_OK;
    /* On a terminal, or with both sent to one file, the cause then follows the report. */
    fflush(stdout);
    fputs("millpond doctor: ", stderr);
    mp_print_escaped(stderr, report->cause.text);
    fprintf(stderr, "\n%s\n", report->advice);
    if (report->fault == MP_FAULT_BAD_DEVICE || report->fault == MP_FAULT_BAD_VARIABLE)
        return MP_EXIT_BAD_INPUT;
    return report->fault == MP_FAULT_OUT_OF_MEMORY ? MP_EXIT_OUT_OF_MEMORY : MP_EXIT_FAILED;
}

enum mp_exit mp_doctor_command(char **arguments)
{
    struct mp_doctor_options options;
    if (!mp_doctor_options_parse(arguments, &options))
        return MP_EXIT_BAD_INPUT;
    if (options.help) {
        fputs(mp_doctor_help, stdout);
        return MP_EXIT_OK;
    }
    struct mp_doctor_report report = {.ordinal = options.device};
    struct mp_doctor_budget budget = {.clock = mp_os_nanoseconds,
                                      .deadline = mp_os_nanoseconds() + BUDGET_NANOSECONDS};
    mp_doctor_examine(&report, budget);
    (options.json ? mp_doctor_print_json : mp_doctor_print_text)(stdout, &report);
    free(report.devices);
    return conclude(&report);
}
