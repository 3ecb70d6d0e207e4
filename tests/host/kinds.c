/* Which kind a use gets, and the options and variables of the host pool. */
#include "copy/transfer.h"
#include "support.h"

static void expect_choice(int device, millpond_host_use use, millpond_host_kind expected,
                          const char *words)
{
    millpond_host_kind kind = MILLPOND_KIND_BY_USE;
    const char *reason = NULL;
    expect_ok(millpond_host_choice(device, use, &kind, &reason));
    expect_equal(kind, expected);
    expect(strstr(reason, words), "\"%s\" is missing from: %s", words, reason);
    if (device != 0)
        return;
    unsigned char *block = host_new(MP_KIB, use);
    expect_equal(mp_is_pageable(block), expected == MILLPOND_KIND_PAGEABLE);
    host_free(block, NULL);
}

static void start_on(const char *profile)
{
    use_profile(profile);
    fixture_begin(TEST_KIND_YOUNG);
}

TEST_ALONE(profile_of_a_discrete_gpu_registers_pinned_memory)
{
    start_on("default");
    expect_choice(0, MILLPOND_HOST_READ_WRITE, MILLPOND_KIND_PINNED, "cached");
    expect_equal(emulator.calls("cuMemHostRegister_v2"), 1);
    expect_choice(0, MILLPOND_HOST_UPLOAD_ONLY, MILLPOND_KIND_WRITE_COMBINED, "only writes");
    expect_choice(0, MILLPOND_HOST_ZERO_COPY, MILLPOND_KIND_MAPPED, "pointer");
}

TEST_ALONE(case_21_an_old_tegra_reads_cached_memory)
{
    start_on("tegra");
    expect_choice(0, MILLPOND_HOST_READ_WRITE, MILLPOND_KIND_PAGEABLE, "no I/O coherence");
    expect_choice(0, MILLPOND_HOST_UPLOAD_ONLY, MILLPOND_KIND_PINNED, "integrated");
    expect_choice(0, MILLPOND_HOST_ZERO_COPY, MILLPOND_KIND_MAPPED, "may not cache");
    expect_equal(emulator.calls("cuMemHostRegister_v2"), 0);
}

TEST_ALONE(case_21_a_discrete_gpu_on_an_old_tegra_does_too)
{
    start_on("drive");
    for (int device = 0; device < 2; device++)
        expect_choice(device, MILLPOND_HOST_READ_WRITE, MILLPOND_KIND_PAGEABLE, "no I/O coherence");
}

TEST_ALONE(profile_of_a_coherent_tegra_pins)
{
    start_on("orin");
    expect_choice(0, MILLPOND_HOST_READ_WRITE, MILLPOND_KIND_PINNED, "cached");
}

TEST_ALONE(case_21_a_device_that_cannot_register_or_map)
{
    use_profile("nomap");
    expect_choice(0, MILLPOND_HOST_READ_WRITE, MILLPOND_KIND_PAGEABLE, "cannot register");
    void *ptr = NULL;
    expect_status(millpond_host_malloc(&ptr, 1, MILLPOND_HOST_ZERO_COPY),
                  MILLPOND_ERROR_UNSUPPORTED);
    expect_error_to_say("cannot reach host memory");
    expect_status(millpond_host_choice(0, MILLPOND_HOST_ZERO_COPY, NULL, NULL),
                  MILLPOND_ERROR_UNSUPPORTED);
}

TEST(zero_copy_memory_has_one_pointer_for_both_sides)
{
    CUstream stream = stream_new();
    unsigned char *first = host_new(MP_KIB, MILLPOND_HOST_ZERO_COPY);
    unsigned char *block = host_new(MP_KIB, MILLPOND_HOST_ZERO_COPY);
    CUdeviceptr on_device = 0;
    expect_cuda(cuda.host_device_pointer(&on_device, block, 0));
    expect_equal(on_device, address_of(block));
    expect_cuda(mp_cuda.memset_8(on_device, 9, MP_KIB, stream));
    stream_finish(stream);
    expect(all_equal(block, MP_KIB, 9), "the CPU does not see what the device wrote");
    host_free(first, stream);
    host_free(block, stream);
}

TEST(an_option_overrides_every_use_but_zero_copy)
{
    for (millpond_host_kind kind = MILLPOND_KIND_PINNED; kind <= MILLPOND_KIND_PAGEABLE; kind++) {
        set_host_options((millpond_options){.host_kind = (int32_t)kind});
        expect_choice(0, MILLPOND_HOST_READ_WRITE, kind, "option");
        expect_choice(0, MILLPOND_HOST_UPLOAD_ONLY, kind, "option");
        expect_choice(0, MILLPOND_HOST_ZERO_COPY, MILLPOND_KIND_MAPPED, "pointer");
    }
}

static void expect_refused(int device, millpond_options options, const char *words)
{
    options.size = sizeof options;
    expect_status(millpond_set_options(device, &options), MILLPOND_ERROR_INVALID_VALUE);
    expect_error_to_say(words);
}

TEST(bad_options_are_named)
{
    expect_refused(MILLPOND_HOST, (millpond_options){.host_kind = 6}, "host_kind is 6");
    expect_refused(MILLPOND_HOST, (millpond_options){.copy_threads = -1}, "copy_threads is -1");
    expect_refused(MILLPOND_HOST, (millpond_options){.shareable = MILLPOND_ON}, "for a device");
    expect_refused(0, (millpond_options){.copy_threads = 2}, "for MILLPOND_HOST");
}

TEST_ALONE(variables_give_the_defaults)
{
    setenv("MILLPOND_HOST_LIMIT", "3MiB", 1);
    setenv("MILLPOND_HOST_KIND", "Write-Combined", 1);
    setenv("MILLPOND_COPY_THREADS", "3", 1);
    set_host_options((millpond_options){.copy_threads = 5});
    millpond_options options = {.size = sizeof options};
    expect_ok(millpond_get_options(MILLPOND_HOST, &options));
    expect_equal(options.limit_bytes, 3 * MP_MIB);
    expect_equal(options.host_kind, MILLPOND_KIND_WRITE_COMBINED);
    expect_equal(options.copy_threads, 5);
    expect_ok(millpond_set_options(MILLPOND_HOST, &options));
    expect_equal(options_in_force().limit_bytes, MILLPOND_NO_LIMIT);
}

TEST_ALONE(bad_variables_are_named)
{
    static const char *const settings[][2] = {{"MILLPOND_HOST_LIMIT", "lots"},
                                              {"MILLPOND_HOST_KIND", "fast"},
                                              {"MILLPOND_COPY_THREADS", "0"},
                                              {"MILLPOND_COPY_THREADS", "4x"}};
    for (size_t i = 0; i < COUNT(settings); i++) {
        void *ptr = NULL;
        setenv(settings[i][0], settings[i][1], 1);
        expect_status(millpond_host_malloc(&ptr, 1, MILLPOND_HOST_READ_WRITE),
                      MILLPOND_ERROR_INVALID_VALUE);
        expect_error_to_say(settings[i][0]);
        unsetenv(settings[i][0]);
    }
}
