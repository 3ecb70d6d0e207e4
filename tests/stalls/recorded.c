/* The recordings that were made on a GPU. */
#include "support.h"

#include <inttypes.h>

static void report_on_stored(const char *name)
{
    char path[4096];
    snprintf(path, sizeof path, "%s/%s.mpr", RECORDINGS_FOLDER, name);
    report_on(path);
    assert_int_equal(process->recording.ending, MP_ENDED_AT_EXIT);
    const int64_t *rows = process->recording.memory[0].peak.rows;
    assert_true(rows[MP_ROW_CONTEXT] > (int64_t)(500 * MP_MIB));
    assert_true(100 * imaxabs(rows[MP_ROW_UNEXPLAINED]) < rows[MP_ROW_CONTEXT]);
}

static void each_staged_cause_is_named_with_its_blocker(void **state)
{
    (void)state;
    /* With what the program measured by its own clock. */
    static const struct {
        enum mp_cause cause;
        uint64_t waited;
        const char *kernel;
    } stages[] = {{MP_CAUSE_OWN_STREAM, 20266 * US, "short_kernel"},
                  {MP_CAUSE_EVENT, 20262 * US, "short_kernel"},
                  {MP_CAUSE_LEGACY_STREAM, 20269 * US, "short_kernel"},
                  {MP_CAUSE_BUSY_GPU, 20127 * US, "short_kernel"},
                  {MP_CAUSE_LOADING, 20286 * US, "first_used_kernel"},
                  {MP_CAUSE_FULL_QUEUE, 12412 * US, "tiny_kernel"}};
    for (size_t i = 0; i < sizeof stages / sizeof stages[0]; i++) {
        const char *key = mp_cause_terms[stages[i].cause].key;
        report_on_stored(key);
        assert_findings(key);
        const struct mp_stall *stall = &process->stalls.items[0];
        assert_int_equal(stall->cause, stages[i].cause);
        assert_string_equal(stall->kernel.name, stages[i].kernel);
        assert_string_equal(stall->blocker.name, "long_kernel");
        assert_in_range(stall->parts[stall->cause] + stall->parts[MP_CAUSE_OWN_RUN],
                        stages[i].waited / 10 * 9, stages[i].waited);
        assert_non_null(strstr(report.findings[0].fix, stall->cure));
    }
}

static void another_process_is_an_estimate(void **state)
{
    (void)state;
    report_on_stored("other_process");
    assert_findings("other_process");
    assert_true(report.findings[0].is_estimate);
    assert_string_equal(process->stalls.items[0].blocker.name, "stalls");
    assert_true(process->recording.memory[0].peak.rows[MP_ROW_OTHERS] > (int64_t)(500 * MP_MIB));
}

static void a_clean_program_gets_no_finding(void **state)
{
    (void)state;
    report_on_stored("clean");
    assert_findings("");
    assert_true(process->stall_count > 0);
}

static void thrust_allocates_in_a_loop(void **state)
{
    (void)state;
    report_on_stored("thrust_sort");
    assert_findings("allocating");
    assert_non_null(strstr(report.findings[0].text, "297 allocations"));
    assert_non_null(strstr(report.findings[0].fix, "millpond run"));
}

static void a_framework_in_the_same_process_is_the_blocker(void **state)
{
    (void)state;
    report_on_stored("pytorch");
    size_t counts[MP_STALL_CAUSES] = {0};
    for (size_t i = 0; i < process->stalls.count; i++) {
        const struct mp_stall *stall = &process->stalls.items[i];
        if (!stall->is_ordinary && strcmp(stall->kernel.library, "CuPy") == 0 &&
            strcmp(stall->blocker.library, "PyTorch") == 0)
            counts[stall->cause]++;
    }
    assert_int_equal(counts[MP_CAUSE_OWN_STREAM], 11);
    assert_int_equal(counts[MP_CAUSE_LEGACY_STREAM], 11);
    assert_int_equal(counts[MP_CAUSE_BUSY_GPU], 11);
    assert_non_null(strstr(report.caveats.items[0].text, "PyTorch's own cache"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(each_staged_cause_is_named_with_its_blocker), TEST(another_process_is_an_estimate),
        TEST(a_clean_program_gets_no_finding), TEST(thrust_allocates_in_a_loop),
        TEST(a_framework_in_the_same_process_is_the_blocker)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
