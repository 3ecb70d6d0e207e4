/* An examination from inside, where the emulator can count its calls and make them fail. */
#include "support.h"

#include "os/os.h"

#include <stdlib.h>

static struct {
    uint64_t (*calls)(const char *symbol);
    uint64_t (*violations)(void);
    void (*make_fail)(const char *symbol, uint64_t nth, int result, int lasting);
} emulator;

static struct mp_doctor_report report;

/* Time stands almost still, so a slow machine skips nothing. */
static uint64_t ticking_clock(void)
{
    static uint64_t now;
    return ++now;
}

static void examine(int ordinal, uint64_t deadline)
{
    free(report.devices);
    report = (struct mp_doctor_report){.ordinal = ordinal};
    mp_doctor_examine(&report,
                      (struct mp_doctor_budget){.clock = ticking_clock, .deadline = deadline});
    assert_true(report.is_emulated && report.is_examined);
    assert_int_equal(emulator.violations(), 0);
}

static void managed_memory_is_probed_only_on_an_integrated_device(void **state)
{
    (void)state;
    int ordinal = 0;
    do {
        uint64_t before = emulator.calls("cuMemAllocManaged");
        examine(ordinal, UINT64_MAX);
        assert_int_equal(emulator.calls("cuMemAllocManaged") - before,
                         report.devices[ordinal].has[MP_FEATURE_INTEGRATED]);
        assert_int_equal(report.skip_count, 0);
    } while (++ordinal < report.device_count);
}

static void after_the_deadline_nothing_is_allocated_and_all_is_named(void **state)
{
    (void)state;
    uint64_t before = emulator.calls("cuMemHostAlloc") + emulator.calls("cuMemAlloc_v2");
    examine(0, 0);
    assert_int_equal(emulator.calls("cuMemHostAlloc") + emulator.calls("cuMemAlloc_v2"), before);
    assert_int_equal(report.fault, MP_FAULT_NONE);
    assert_in_range(report.skip_count, 12, MP_DOCTOR_MAX_SKIPS - 1);
    for (size_t i = 0; i < report.skip_count; i++)
        assert_string_equal(report.skips[i].why.text, "time ran out");
}

static void a_failing_copy_is_a_fault_and_the_rest_is_measured(void **state)
{
    (void)state;
    emulator.make_fail("cuMemcpy2DAsync_v2", 1, CUDA_ERROR_UNKNOWN, 0);
    examine(0, UINT64_MAX);
    assert_int_equal(report.fault, MP_FAULT_FAILED);
    assert_contains(report.cause.text, "cannot upload rows: CUDA_ERROR_UNKNOWN");
    const double *speeds = report.memories[MP_PROBED_PAGEABLE].bytes_per_second;
    assert_true(speeds[MP_SPEED_UPLOAD_2D] == 0 && speeds[MP_SPEED_DOWNLOAD_2D] > 0);
}

static void a_refused_second_context_is_no_fault(void **state)
{
    (void)state;
    emulator.make_fail("cuCtxCreate_v2", 1, CUDA_ERROR_NOT_PERMITTED, 0);
    examine(0, UINT64_MAX);
    assert_int_equal(report.fault, MP_FAULT_NONE);
    assert_int_equal(report.context_bytes, 0);
    assert_string_equal(report.skips[0].what, "context memory");
}

static int find_emulator(void **state)
{
    (void)state;
    const char *reason = NULL;
    void *library = mp_os_library_open(MP_DRIVER_FILE, &reason);
    if (!library)
        return -1;
    emulator.calls =
        (uint64_t(*)(const char *))mp_os_library_find(library, "millpond_emulator_calls");
    emulator.violations =
        (uint64_t(*)(void))mp_os_library_find(library, "millpond_emulator_violations");
    emulator.make_fail = (void (*)(const char *, uint64_t, int, int))mp_os_library_find(
        library, "millpond_emulator_fail");
    return emulator.calls ? 0 : -1;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(managed_memory_is_probed_only_on_an_integrated_device),
        cmocka_unit_test(after_the_deadline_nothing_is_allocated_and_all_is_named),
        cmocka_unit_test(a_failing_copy_is_a_fault_and_the_rest_is_measured),
        cmocka_unit_test(a_refused_second_context_is_no_fault),
    };
    clear_variables();
    return cmocka_run_group_tests(tests, find_emulator, NULL);
}
