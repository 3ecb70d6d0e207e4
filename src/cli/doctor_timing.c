#include "cli/doctor_timing.h"

#include "os/size.h"
#include "trace/array.h"

#define LONGEST_SLICE_NANOSECONDS 100000000U
/* An examination has 40 jobs, and finding a job's size can take as long as timing it. */
#define SLICES 80
#define RUNS_IN_SLICE 5
/* The fewest that have a median worth the name. They may overrun the slice. */
#define FEWEST_SAMPLES 3
#define GROWTH 4

uint64_t mp_doctor_time_left(const struct mp_doctor_budget *budget)
{
    return mp_excess(budget->deadline, budget->clock());
}

void mp_doctor_share_time(struct mp_doctor_budget *budget)
{
    budget->slice = mp_min(LONGEST_SLICE_NANOSECONDS, mp_doctor_time_left(budget) / SLICES);
}

struct timer {
    const struct mp_doctor_budget *budget;
    const struct mp_doctor_job *job;
    size_t units;
    millpond_status status;
};

/* Returns 0 once the job has failed or time has run out. */
static uint64_t time_run(struct timer *timer)
{
    uint64_t start = timer->budget->clock();
    if (timer->status != MILLPOND_OK || start >= timer->budget->deadline)
        return 0;
    timer->status = timer->job->run(timer->job->subject, timer->units);
    return timer->status == MILLPOND_OK ? mp_max(timer->budget->clock() - start, 1) : 0;
}

/* The first run at a size may pay for buffers and threads, so the better of two decides. */
static void find_size(struct timer *timer)
{
    for (;;) {
        uint64_t first = time_run(timer);
        uint64_t best = mp_min(first, time_run(timer));
        if (best == 0 || timer->units == timer->job->most_units ||
            best * GROWTH > timer->budget->slice / RUNS_IN_SLICE)
            return;
        timer->units = mp_min(timer->units * GROWTH, timer->job->most_units);
    }
}

millpond_status mp_doctor_time(const struct mp_doctor_budget *budget,
                               const struct mp_doctor_job *job, double *seconds)
{
    struct timer timer = {budget, job, mp_min(job->least_units, job->most_units), MILLPOND_OK};
    find_size(&timer);

    uint64_t samples[MP_DOCTOR_MAX_SAMPLES];
    size_t count = 0;
    uint64_t spent = 0;
    while (count < budget->samples && (count < FEWEST_SAMPLES || spent < budget->slice)) {
        samples[count] = time_run(&timer);
        if (samples[count] == 0)
            break;
        spent += samples[count++];
    }
    *seconds = 0;
    if (count == 0 || timer.status != MILLPOND_OK)
        return timer.status;
    mp_sort_numbers(samples, count);
    uint64_t median = samples[(count - 1) / 2];
    *seconds = (double)median / 1e9 / (double)timer.units;
    return MILLPOND_OK;
}
