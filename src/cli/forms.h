/* The forms of a report that `explain` and `report` can be asked for. */
#ifndef MILLPOND_CLI_FORMS_H
#define MILLPOND_CLI_FORMS_H

#include "report/report.h"

struct mp_forms {
    /* In place of the text. */
    bool json;
    /* Files, or NULL. */
    const char *html;
    const char *perfetto;
};

#define MP_FORMS_HELP                                                                              \
    "  --json           Print the whole report as JSON, in place of the text\n"                    \
    "  --html FILE      Also write a page with timelines and every call site; it works offline\n"  \
    "  --perfetto FILE  Also write a trace for ui.perfetto.dev\n"

/* False if the option at *next is not one of these. Leaves *next at the last argument it used. */
bool mp_forms_take_option(struct mp_forms *forms, char ***next);

/* Whether the files can be written, and would replace no recording. */
bool mp_forms_check(const struct mp_forms *forms, struct mp_problem *problem);

/* Writes the files and standard output. One that fails does not stop the others. */
bool mp_forms_write(const struct mp_forms *forms, const struct mp_report *report,
                    struct mp_problem *problem);

#endif
