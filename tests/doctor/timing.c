/* The budget, on a clock that only the jobs move. */
#include "support.h"

#define MILLISECOND 1000000ULL
#define SECOND (1000 * MILLISECOND)
#define JOBS 40

static uint64_t now;

static struct memory {
    double bytes_per_second;
    /* The run, counted from 1, that takes 50 ms more, and the one that fails. */
    size_t stalled_run;
    size_t failing_run;
    size_t runs;
    size_t last_bytes;
} memory;

static uint64_t read_clock(void)
{
    return now;
}

static millpond_status pass(const void *subject, size_t bytes)
{
    (void)subject;
    memory.last_bytes = bytes;
    now += (uint64_t)((double)bytes / memory.bytes_per_second * 1e9);
    if (++memory.runs == memory.stalled_run)
        now += 50 * MILLISECOND;
    return memory.runs == memory.failing_run ? MILLPOND_ERROR_DRIVER : MILLPOND_OK;
}

static const struct mp_doctor_job job = {pass, NULL, 256 * MP_KIB, 64 * MP_MIB};

static struct mp_doctor_budget start(uint64_t nanoseconds, struct memory simulated)
{
    now = 0;
    memory = simulated;
    struct mp_doctor_budget budget = {read_clock, nanoseconds, 0, MP_DOCTOR_MAX_SAMPLES};
    mp_doctor_share_time(&budget);
    return budget;
}

static void assert_measured(const struct mp_doctor_budget *budget)
{
    double seconds = 0;
    assert_int_equal(mp_doctor_time(budget, &job, &seconds), MILLPOND_OK);
    assert_in_range((uint64_t)(seconds * memory.bytes_per_second * 1000), 999, 1001);
}

static void every_job_fits_at_any_speed(void **state)
{
    (void)state;
    for (uint64_t speed = 12000000; speed < 100000000000; speed += speed / 8) {
        struct mp_doctor_budget budget =
            start(8 * SECOND, (struct memory){.bytes_per_second = (double)speed});
        for (int i = 0; i < JOBS; i++)
            assert_measured(&budget);
        assert_true(now < budget.deadline);
    }
}

static void one_stall_changes_neither_the_size_nor_the_figure(void **state)
{
    (void)state;
    for (size_t run = 1; run < 20; run++) {
        struct mp_doctor_budget budget =
            start(8 * SECOND, (struct memory){.bytes_per_second = 1e10, .stalled_run = run});
        assert_measured(&budget);
        assert_int_equal(memory.last_bytes, job.most_units);
    }
}

static void no_run_starts_after_the_deadline(void **state)
{
    (void)state;
    struct mp_doctor_budget budget = start(SECOND, (struct memory){.bytes_per_second = 1e5});
    double seconds = 1;
    assert_int_equal(mp_doctor_time(&budget, &job, &seconds), MILLPOND_OK);
    assert_true(seconds == 0);
    assert_int_equal(memory.runs, 1);
}

static void a_failure_ends_the_job_without_a_figure(void **state)
{
    (void)state;
    for (size_t run = 1; run < 15; run++) {
        struct mp_doctor_budget budget =
            start(8 * SECOND, (struct memory){.bytes_per_second = 1e10, .failing_run = run});
        double seconds = 1;
        assert_int_equal(mp_doctor_time(&budget, &job, &seconds), MILLPOND_ERROR_DRIVER);
        assert_true(seconds == 0);
        assert_int_equal(memory.runs, run);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_job_fits_at_any_speed),
        cmocka_unit_test(one_stall_changes_neither_the_size_nor_the_figure),
        cmocka_unit_test(no_run_starts_after_the_deadline),
        cmocka_unit_test(a_failure_ends_the_job_without_a_figure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
