/* The steps of an examination, and what they share. Each writes its part of the report. */
#ifndef MILLPOND_CLI_DOCTOR_EXAM_H
#define MILLPOND_CLI_DOCTOR_EXAM_H

#include "cli/device.h"
#include "cli/doctor_report.h"
#include "cli/doctor_timing.h"
#include "os/size.h"

/* What the cost of allocating is measured with. */
#define MP_DOCTOR_PAIR_BYTES MP_MIB

struct mp_doctor_exam {
    struct mp_doctor_report *report;
    struct mp_doctor_budget budget;
    CUdevice device;
    CUstream stream;
};

/* Fills in the report, whose ordinal names the device, before the budget's deadline. */
void mp_doctor_examine(struct mp_doctor_report *report, struct mp_doctor_budget budget);

/* Opens the system's driver, lists its devices and checks the variables. False on a fault. */
bool mp_doctor_survey(struct mp_doctor_report *report);

/* Makes the device's primary context current, and a stream in it. False on a fault. */
bool mp_doctor_enter_context(struct mp_doctor_exam *exam);
void mp_doctor_weigh_context(struct mp_doctor_exam *exam);

/* Must come before all other allocations, whose spare room would hide the driver's steps. */
void mp_doctor_measure_rounding(struct mp_doctor_exam *exam);
void mp_doctor_measure_allocation(struct mp_doctor_exam *exam);

/* Leaves the host pool's kind changed. */
void mp_doctor_measure_host(struct mp_doctor_exam *exam);

/* Whether there is still time. If not, `what` is recorded as skipped. */
bool mp_doctor_has_time(struct mp_doctor_exam *exam, const char *what);

/*
 * Whether `status` is MILLPOND_OK. If not, `what` is recorded as skipped, and any cause but a lack
 * of room or support is a fault too.
 */
bool mp_doctor_succeeded(struct mp_doctor_exam *exam, const char *what, millpond_status status);

/* The seconds that a unit of the job takes, or 0 with `what` recorded as skipped. */
double mp_doctor_measure(struct mp_doctor_exam *exam, const char *what,
                         const struct mp_doctor_job *job);

#endif
