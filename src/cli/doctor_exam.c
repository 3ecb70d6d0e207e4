#include "cli/doctor_exam.h"

bool mp_doctor_has_time(struct mp_doctor_exam *exam, const char *what)
{
    if (mp_doctor_time_left(&exam->budget) > 0)
        return true;
    mp_doctor_skip(exam->report, what, "time ran out");
    return false;
}

bool mp_doctor_succeeded(struct mp_doctor_exam *exam, const char *what, millpond_status status)
{
    if (status == MILLPOND_OK)
        return true;
    mp_doctor_skip(exam->report, what, millpond_last_error());
    if (status == MILLPOND_ERROR_OUT_OF_MEMORY || status == MILLPOND_ERROR_UNSUPPORTED)
        return false;
    return mp_doctor_fail(exam->report, MP_FAULT_FAILED,
                          "Look for errors from the GPU in `dmesg` and `nvidia-smi -q`.");
}

double mp_doctor_measure(struct mp_doctor_exam *exam, const char *what,
                         const struct mp_doctor_job *job)
{
    double seconds = 0;
    millpond_status status = mp_doctor_time(&exam->budget, job, &seconds);
    if (mp_doctor_succeeded(exam, what, status) && seconds == 0)
        mp_doctor_has_time(exam, what);
    return seconds;
}

static void read_choice(int ordinal, millpond_host_use use, struct mp_doctor_choice *choice)
{
    const char *reason = NULL;
    if (millpond_host_choice(ordinal, use, &choice->kind, &reason) != MILLPOND_OK) {
        choice->kind = 0;
        reason = millpond_last_error();
    }
    snprintf(choice->reason.text, sizeof choice->reason.text, "%s", reason);
}

/* Leaves the host pool choosing by use. */
static void read_choices(struct mp_doctor_exam *exam)
{
    struct mp_doctor_choice *choices = exam->report->choices;
    int ordinal = exam->report->ordinal;
    for (millpond_host_use use = 0; use < MP_DOCTOR_USES; use++)
        read_choice(ordinal, use, &choices[use]);
    millpond_options options = {.size = sizeof options, .host_kind = MILLPOND_KIND_BY_USE};
    if (!mp_doctor_succeeded(exam, "choices", millpond_set_options(MILLPOND_HOST, &options)))
        return;
    for (millpond_host_use use = 0; use < MP_DOCTOR_USES; use++)
        millpond_host_choice(ordinal, use, &choices[use].kind_by_use, NULL);
}

void mp_doctor_examine(struct mp_doctor_report *report, struct mp_doctor_budget budget)
{
    struct mp_doctor_exam exam = {.report = report, .budget = budget};
    if (!mp_doctor_survey(report) || !mp_doctor_enter_context(&exam))
        return;
    report->is_examined = true;
    /* The emulator's speeds mean nothing, so nobody should wait for their medians. */
    exam.budget.samples = report->is_emulated ? 1 : MP_DOCTOR_MAX_SAMPLES;

    read_choices(&exam);
    mp_doctor_measure_rounding(&exam);
    mp_doctor_share_time(&exam.budget);
    mp_doctor_measure_allocation(&exam);
    mp_doctor_measure_host(&exam);
    mp_doctor_weigh_context(&exam);
    millpond_set_options(MILLPOND_HOST, &(millpond_options){.size = sizeof(millpond_options)});
    mp_cuda.stream_destroy(exam.stream);
}
