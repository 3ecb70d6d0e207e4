/* The command from outside, on the emulator's machines and on drivers that do not work. */
#include "os/os.h"
#include "support.h"

#define PROFILE "MILLPOND_EMULATOR_PROFILE="
#define DRIVER "LD_LIBRARY_PATH=" DRIVERS_FOLDER

static void help_needs_no_driver(void **state)
{
    (void)state;
    struct run run = {.arguments = {"--help"}, .variables = {DRIVER "/empty"}};
    run_doctor(&run, 0);
    assert_contains(run.output, "Examples:\n  millpond doctor\n");
}

static void bad_arguments_are_named(void **state)
{
    (void)state;
    /* What standard error must contain, then the arguments. */
    static const char *const cases[][3] = {
        {"unknown option \"--devices\"", "--devices"},
        {"unexpected argument \"\\x1b\"", "--json", "\x1b"},
        {"--device needs a device's number", "--device"},
        {"not \"-1\"", "--device", "-1"},
        {"not \"1x\"", "--device=1x"},
        {"not \"4294967296\"", "--device=4294967296"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct run run = {.arguments = {cases[i][1], cases[i][2]}};
        run_doctor(&run, 2);
        assert_contains(run.errors, cases[i][0]);
        assert_string_equal(run.output, "");
    }
}

static void the_text_has_every_part_and_disowns_the_emulators_speeds(void **state)
{
    (void)state;
    static const char *const parts[] = {"CUDA 13.0, the emulator",
                                        "\nDevice 3 ",
                                        "discrete (measured)\nDevice 3",
                                        "and 526 MiB of the device",
                                        "3.9 KiB takes 4 KiB (2 MiB alone)",
                                        "\nAllocating ",
                                        "\npageable, staged ",
                                        "unavailable: probed only on integrated GPUs",
                                        "\nRead-write   pinned: ",
                                        "speeds mean nothing"};
    struct run run = {.arguments = {"--device", "2"}, .variables = {PROFILE "multi"}};
    run_doctor(&run, 0);
    for (size_t i = 0; i < COUNT(parts); i++)
        assert_contains(run.output, parts[i]);
    assert_lacks(run.output, "Skipped");
    assert_string_equal(run.errors, "");
}

static void json_keeps_its_keys(void **state)
{
    (void)state;
    static const char *const parts[] = {
        ".status=\"ok\"\n.error=null\n.advice=null\n.driver_path=\"",
        ".cuda_version=\"13.0\"\n.emulated=true\n.devices.0.name=\"",
        ".devices.0.compute_capability=\"9.0\"\n.devices.0.total_bytes=85899345920\n",
        ".devices.0.features.integrated=false\n.devices.0.features.virtual_memory=true\n",
        ".features.memory_pools=true\n.devices.0.features.host_mapping=true\n",
        ".features.host_registration=true\n.devices.0.features.managed_memory=true\n",
        ".features.concurrent_managed_access=true\n.devices.0.features.pageable_access=",
        ".measured.device=0\n.measured.free_bytes=",
        ".measured.context_seconds=",
        ".measured.context_bytes=551550976\n",
        ".measured.rounding.0.requested_bytes=4000\n.measured.rounding.0.taken_bytes=4096\n",
        ".measured.rounding.0.step_bytes=2097152\n",
        ".measured.rounding.1.taken_bytes=1048576\n",
        ".measured.rounding.2.taken_bytes=2097152\n",
        ".measured.rounding.3.taken_bytes=4194304\n",
        ".measured.pitch_alignment_bytes=512\n",
        ".measured.device_allocation.driver_seconds=",
        ".measured.host_allocation.millpond_seconds=",
        ".measured.host_memory.pinned.unavailable=null\n",
        ".measured.host_choices.upload_only.reason=\"",
        ".verdict.0.topic=\"measurement\"\n.verdict.0.answer=\"emulated\"\n.verdict.0.text=\"",
    };
    struct run run = {0};
    run_doctor_json(&run, 0);
    for (size_t i = 0; i < COUNT(parts); i++)
        assert_contains(run.output, parts[i]);
    assert_lacks(run.output, "_seconds=null");
}

static const struct machine {
    const char *profile;
    const char *device;
    const char *read_write;
    bool has_mapped;
    bool has_managed;
} machines[] = {
    {PROFILE "default", "0", "pinned", true, false},
    {PROFILE "old", "0", "pinned", true, false},
    {PROFILE "nomap", "0", "pageable", false, false},
    {PROFILE "tegra", "0", "pageable", true, true},
    {PROFILE "drive", "0", "pageable", true, false},
    {PROFILE "drive", "1", "pageable", true, true},
    {PROFILE "orin", "0", "pinned", true, true},
};

static void each_machine_gets_the_kinds_that_it_has(void **state)
{
    (void)state;
    static const char *const everywhere[] = {"pinned", "write_combined", "pageable",
                                             "pageable_staged"};
    for (const struct machine *machine = machines; machine < machines + COUNT(machines);
         machine++) {
        struct run run = {.arguments = {"--device", machine->device},
                          .variables = {machine->profile}};
        run_doctor_json(&run, 0);
        assert_string_equal(run.errors, "");
        for (size_t i = 0; i < COUNT(everywhere); i++)
            assert_speeds(run.output, everywhere[i], true);
        assert_speeds(run.output, "mapped", machine->has_mapped);
        assert_speeds(run.output, "managed", machine->has_managed);
        (machine->has_mapped ? assert_lacks : assert_contains)(run.output, "mapped.unavailable=\"");
        assert_line(run.output, ".measured.host_choices.read_write.kind=\"%s\"",
                    machine->read_write);
        assert_lacks(run.output, ".skipped.");
    }
}

static void a_forced_kind_is_shown_and_the_others_are_still_measured(void **state)
{
    (void)state;
    struct run run = {.variables = {"MILLPOND_HOST_KIND=pageable"}};
    run_doctor_json(&run, 0);
    assert_line(run.output, ".measured.host_choices.read_write.kind=\"pageable\"");
    assert_speeds(run.output, "pinned", true);
}

static void what_does_not_fit_is_skipped_and_named(void **state)
{
    (void)state;
    /* 1 MiB more than the context takes. */
    struct run run = {.variables = {"MILLPOND_EMULATOR_MEMORY=552599552"}};
    run_doctor_json(&run, 0);
    assert_contains(run.output, "=\"rounding: cannot allocate device memory: CUDA_ERROR_OUT_OF");
    assert_contains(run.output, "=\"copies: ");
    assert_contains(run.output, "=\"context memory: the device has no room");
    assert_line(run.output, ".measured.host_memory.pinned.upload_bytes_per_second=null");
    assert_lacks(run.output, "pinned.cpu_read_bytes_per_second=null");
    run_doctor(&run, 0);
    assert_contains(run.output, "\nSkipped ");

    run.variables[0] = "MILLPOND_HOST_LIMIT=4KiB";
    run_doctor_json(&run, 0);
    assert_speeds(run.output, "pinned", false);
    assert_contains(run.output, "=\"pinned: ");
}

static const struct fault {
    const char *variable;
    const char *argument;
    int exit_status;
    const char *status;
    const char *cause;
    const char *advice;
} faults[] = {
    {DRIVER "/empty", NULL, 3, "no_driver", "cannot load the CUDA driver", "Install NVIDIA's"},
    {DRIVER "/hollow", NULL, 3, "broken_driver", MP_DRIVER_FILE " lacks cu", "damaged or too old"},
    {DRIVER "/stub", NULL, 3, "broken_driver", "CUDA_ERROR_STUB_LIBRARY", "the toolkit's stub"},
    {PROFILE "none", NULL, 3, "no_device", "CUDA_ERROR_NO_DEVICE", "CUDA_VISIBLE_DEVICES"},
    {PROFILE "multi", "--device=4", 2, "no_device", "no device 4: the last is 3", "a listed"},
    {PROFILE "abacus", NULL, 2, "bad_variable", "MILLPOND_EMULATOR_", "unset it"},
    {"MILLPOND_LIMIT=\"\xff\n", NULL, 2, "bad_variable", "MILLPOND_LIMIT", "unset it"},
    {"MILLPOND_HOST_KIND=warm", NULL, 2, "bad_variable", "MILLPOND_HOST_KIND", "unset it"},
    {"MILLPOND_EMULATOR_MEMORY=4096", NULL, 1, "out_of_memory", "create a context", "is full"},
};

static void a_fault_is_named_with_what_to_check(void **state)
{
    (void)state;
    for (const struct fault *fault = faults; fault < faults + COUNT(faults); fault++) {
        struct run run = {.arguments = {fault->argument}, .variables = {fault->variable}};
        run_doctor(&run, fault->exit_status);
        assert_contains(run.errors, fault->cause);
        assert_contains(run.errors, fault->advice);
        assert_lacks(run.output, "Verdict");

        run_doctor_json(&run, fault->exit_status);
        assert_line(run.output, ".status=\"%s\"", fault->status);
        assert_contains(run.output, fault->cause);
        assert_contains(run.output, fault->advice);
        assert_line(run.output, ".measured=null");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(help_needs_no_driver),
        cmocka_unit_test(bad_arguments_are_named),
        cmocka_unit_test(the_text_has_every_part_and_disowns_the_emulators_speeds),
        cmocka_unit_test(json_keeps_its_keys),
        cmocka_unit_test(each_machine_gets_the_kinds_that_it_has),
        cmocka_unit_test(a_forced_kind_is_shown_and_the_others_are_still_measured),
        cmocka_unit_test(what_does_not_fit_is_skipped_and_named),
        cmocka_unit_test(a_fault_is_named_with_what_to_check),
    };
    clear_variables();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
