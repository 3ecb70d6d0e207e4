#include "cli/forms.h"

#include "cli/options.h"
#include "cli/output.h"
#include "report/html.h"
#include "report/json.h"
#include "report/perfetto.h"
#include "report/text.h"

#include <errno.h>

typedef bool (*form_writer)(FILE *file, const struct mp_report *report);

bool mp_forms_take_option(struct mp_forms *forms, char ***next)
{
    if (strcmp(**next, "--json") == 0) {
        forms->json = true;
        return true;
    }
    const char *file = mp_option_value(next, "--html");
    if (file) {
        forms->html = file;
        return true;
    }
    file = mp_option_value(next, "--perfetto");
    if (file)
        forms->perfetto = file;
    return file != NULL;
}

static bool check_file(const char *option, const char *path, struct mp_problem *problem)
{
    return !path ||
           (mp_option_is_file(option, path, problem) && mp_output_check_form(path, problem));
}

bool mp_forms_check(const struct mp_forms *forms, struct mp_problem *problem)
{
    if (!check_file("--html", forms->html, problem) ||
        !check_file("--perfetto", forms->perfetto, problem))
        return false;
    return !forms->html || !forms->perfetto || !mp_output_is_same(forms->html, forms->perfetto) ||
           mp_problem_set(problem, 0, "--html and --perfetto both name %s", forms->html);
}

/* It is checked again, since a recording may have taken the name while a program ran. */
static bool write_file(const char *path, form_writer writer, const struct mp_report *report,
                       struct mp_problem *problem)
{
    if (!mp_output_check_form(path, problem))
        return false;
    FILE *file = fopen(path, "wb");
    bool is_written = file && writer(file, report);
    int error = errno;
    if (file && fclose(file) != 0 && is_written) {
        is_written = false;
        error = errno;
    }
    return is_written || mp_problem_set(problem, 0, "cannot write %s: %s", path, strerror(error));
}

static bool print(form_writer writer, const struct mp_report *report, struct mp_problem *problem)
{
    bool is_written = writer(stdout, report);
    if (fflush(stdout) == 0 && is_written)
        return true;
    /* Or main would say so again. */
    clearerr(stdout);
    return mp_problem_set(problem, 0, "cannot write the output: %s", strerror(errno));
}

bool mp_forms_write(const struct mp_forms *forms, const struct mp_report *report,
                    struct mp_problem *problem)
{
    bool has_page = !forms->html || write_file(forms->html, mp_report_write_html, report, problem);
    bool has_trace =
        !forms->perfetto || write_file(forms->perfetto, mp_report_write_perfetto, report, problem);
    return print(forms->json ? mp_report_write_json : mp_report_write_text, report, problem) &&
           has_page && has_trace;
}
