/* From a report's figures and attributes to advice. Nothing here touches the driver. */
#ifndef MILLPOND_CLI_DOCTOR_VERDICT_H
#define MILLPOND_CLI_DOCTOR_VERDICT_H

#include "cli/doctor_report.h"

/* One for each topic. */
#define MP_DOCTOR_MAX_FINDINGS 8

struct mp_doctor_finding {
    /* These two are for programs, and may never change. docs/doctor.md lists them. */
    const char *topic;
    const char *answer;
    char text[512];
};

/* A topic whose figures are missing has no finding. */
struct mp_doctor_verdict {
    struct mp_doctor_finding findings[MP_DOCTOR_MAX_FINDINGS];
    size_t count;
};

struct mp_doctor_verdict mp_doctor_judge(const struct mp_doctor_report *report);

#endif
