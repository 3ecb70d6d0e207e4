/* Each finding that is no stall, beside a program that comes close and does not earn it. */
#include "support.h"

#define ADDRESS(index) ((uint64_t)(1 + (index)) << 30)

static void allocate_and_free(uint64_t rounds)
{
    call_on(0, builder.now, builder.now + 100 * US);
    for (uint64_t i = 0; i < rounds; i++) {
        builder_allocate(&builder, MP_MEMORY_PLAIN, ADDRESS(0), 4 * MP_MIB);
        builder_free(&builder, ADDRESS(0));
        builder.now += 200 * US;
    }
}

static void a_loop_is_told_what_a_cache_would_gain(void **state)
{
    (void)state;
    build();
    allocate_and_free(10);
    report_on_built();
    assert_findings("");
    build();
    allocate_and_free(200);
    report_on_built();
    assert_findings("allocating");
    assert_non_null(strstr(report.findings[0].fix, "about 2.0 times"));
}

static void free_behind_kernels(uint32_t second_stream)
{
    for (uint64_t i = 0; i < 4; i++) {
        uint64_t start = MS + 30 * MS * i;
        call_on(0, start, start + 50 * US);
        builder_allocate(&builder, MP_MEMORY_PLAIN, ADDRESS(0), MP_MIB);
        kernel("long", i % 2 ? second_stream : 3, start, start, start + 21 * MS);
        call_on(0, start + MS, start + 21050 * US);
        builder_free(&builder, ADDRESS(0));
    }
}

static void frees_stall_only_a_program_with_several_streams(void **state)
{
    (void)state;
    build();
    free_behind_kernels(3);
    report_on_built();
    assert_findings("");
    build();
    free_behind_kernels(4);
    report_on_built();
    assert_findings("waiting_frees");
    assert_int_equal(report.findings[0].nanoseconds, 80 * MS);
    assert_non_null(strstr(report.findings[0].text, "for long (stream"));
}

static void a_free_is_not_blamed_on_another_device(void **state)
{
    (void)state;
    build();
    builder.device = 1;
    builder_device(&builder, "GPU", MP_GIB, 0);
    for (uint64_t i = 0; i < 4; i++) {
        builder.device = 0;
        call_on(0, 10 * MS * i, 10 * MS * i + 50 * US);
        builder_allocate(&builder, MP_MEMORY_PLAIN, ADDRESS(0), MP_MIB);
        call_on(0, 10 * MS * i + MS, 10 * MS * i + 9 * MS);
        builder_free(&builder, ADDRESS(0));
        builder.device = 1;
        kernel("elsewhere", 10 + (uint32_t)i, 10 * MS * i + US, 10 * MS * i + US,
               10 * MS * i + 8 * MS);
    }
    report_on_built();
    assert_findings("");
}

static void copy(uint64_t bytes, uint64_t time, uint32_t flags)
{
    call_on(3, builder.now, builder.now + time);
    for (int i = 0; i < 4; i++)
        builder_copy(&builder, MP_COPY_DOWNLOAD, bytes, flags & MP_COPY_RAGGED ? 10240 : 1, flags);
}

static void copies_are_findings_unless_millpond_made_them(void **state)
{
    (void)state;
    build();
    copy(256 * MP_MIB, 6 * MS, MP_COPY_PAGEABLE | MP_COPY_BY_MILLPOND);
    copy(256 * MP_MIB, 5 * MS, MP_COPY_SYNCHRONOUS);
    report_on_built();
    assert_findings("");
    build();
    copy(640 * MP_KIB, 4 * MS, MP_COPY_PAGEABLE | MP_COPY_RAGGED);
    copy(MP_MIB, 30 * US, MP_COPY_WRITE_COMBINED);
    copy(256 * MP_MIB, 30 * MS, MP_COPY_PAGEABLE);
    report_on_built();
    assert_findings("pageable_copies ragged_copies uncached_memory");
}

static void pinned_downloads_are_uncached_on_an_old_tegra(void **state)
{
    (void)state;
    build();
    builder_device(&builder, "Tegra", MP_GIB, MP_DEVICE_INTEGRATED | MP_DEVICE_PINNED_IS_UNCACHED);
    copy(640 * MP_KIB, 30 * US, 0);
    report_on_built();
    assert_findings("uncached_memory");
}

static void keep_blocks(uint64_t bytes, uint64_t waits_each)
{
    call_on(0, 0, 10 * US);
    for (uint64_t i = 0; i < 64; i++, builder.now += MS) {
        builder_allocate(&builder, MP_MEMORY_PLAIN, ADDRESS(i), bytes);
        for (uint64_t j = 0; j < waits_each; j++)
            builder_wait(&builder, MP_WAIT_CONTEXT, 1);
    }
    call_on(3, builder.now + 10 * MS, builder.now + 10 * MS + US);
    builder_wait(&builder, MP_WAIT_STREAM, 0);
}

static void memory_must_pile_up_to_be_a_leak(void **state)
{
    (void)state;
    build();
    keep_blocks(2 * MP_MIB, 0);
    report_on_built();
    assert_findings("");
    build();
    keep_blocks(MP_MIB + 1, 1);
    report_on_built();
    assert_findings("leak rounding");
}

static void running_out_comes_first_of_at_most_three(void **state)
{
    (void)state;
    build();
    allocate_and_free(200);
    copy(640 * MP_KIB, 4 * MS, MP_COPY_PAGEABLE | MP_COPY_RAGGED);
    copy(256 * MP_MIB, 30 * MS, MP_COPY_PAGEABLE);
    builder.block_flags = MP_BLOCK_FAILED;
    call_on(0, builder.now, builder.now + US);
    builder_allocate(&builder, MP_MEMORY_PLAIN, 0, 90 * MP_GIB);
    report_on_built();
    assert_findings("out_of_memory pageable_copies allocating");
    assert_non_null(strstr(report.verdict.text, "ran out of memory."));
}

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(a_loop_is_told_what_a_cache_would_gain),
                                       TEST(frees_stall_only_a_program_with_several_streams),
                                       TEST(a_free_is_not_blamed_on_another_device),
                                       TEST(copies_are_findings_unless_millpond_made_them),
                                       TEST(pinned_downloads_are_uncached_on_an_old_tegra),
                                       TEST(memory_must_pile_up_to_be_a_leak),
                                       TEST(running_out_comes_first_of_at_most_three)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
