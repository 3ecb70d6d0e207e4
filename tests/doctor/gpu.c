/* The command on a real driver. */
#include "support.h"

static void a_gpu_is_measured_in_full_and_judged(void **state)
{
    (void)state;
    struct run run = {0};
    run_doctor_json(&run, 0);
    assert_line(run.output, ".status=\"ok\"");
    assert_line(run.output, ".emulated=false");
    assert_lacks(run.output, "_seconds=null");
    assert_lacks(run.output, ".pitch_alignment_bytes=null");
    for (size_t memory = 0; memory < MP_PROBED_MANAGED; memory++)
        assert_speeds(run.output, mp_doctor_memories[memory].key, true);
    bool is_integrated = strstr(run.output, ".devices.0.features.integrated=true") != NULL;
    assert_speeds(run.output, "managed", is_integrated);
    assert_line(run.output, ".verdict.0.topic=\"read_write\"");
    assert_contains(run.output, ".topic=\"fast_copy\"");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_gpu_is_measured_in_full_and_judged),
    };
    clear_variables();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
