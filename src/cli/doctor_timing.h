/*
 * Times a job within a budget. The job's size grows until a run is long enough to trust, so that
 * memory a thousand times slower than usual takes no longer to measure. The clock is read before
 * every run, so the deadline is overrun by one run at most.
 */
#ifndef MILLPOND_CLI_DOCTOR_TIMING_H
#define MILLPOND_CLI_DOCTOR_TIMING_H

#include "millpond.h"

#include <stdbool.h>

#define MP_DOCTOR_MAX_SAMPLES 9

/* Times are in nanoseconds. */
struct mp_doctor_budget {
    uint64_t (*clock)(void);
    uint64_t deadline;
    /* What the timed runs of one job may take together. */
    uint64_t slice;
    /* From 1 to MP_DOCTOR_MAX_SAMPLES. */
    size_t samples;
};

struct mp_doctor_job {
    /* Does `units` of work, be they bytes or calls, and waits for it. */
    millpond_status (*run)(const void *subject, size_t units);
    const void *subject;
    size_t least_units;
    size_t most_units;
};

uint64_t mp_doctor_time_left(const struct mp_doctor_budget *budget);

/* Sets the slice, so that all of an examination's jobs fit in the time that is left. */
void mp_doctor_share_time(struct mp_doctor_budget *budget);

/* Gives the median time of one unit, or 0 if time ran out or the job failed. */
millpond_status mp_doctor_time(const struct mp_doctor_budget *budget,
                               const struct mp_doctor_job *job, double *seconds);

#endif
