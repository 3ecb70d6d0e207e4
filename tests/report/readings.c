/* How readings of the device divide into context, other processes and unexplained. */
#include "support.h"

/* Sizes here are in MiB. */
#define assert_shares(requested, context, others, unexplained)                                     \
    assert_peak((requested)*MP_MIB, 0, 0, 0, (context)*MP_MIB, (others)*MP_MIB,                    \
                (uint64_t)(unexplained)*MP_MIB)

static void read_usage(struct builder *builder, enum mp_usage_kind kind, uint64_t mebibytes)
{
    builder->now += 1000;
    builder_usage(builder, kind, mebibytes * MP_MIB);
}

/* A context of 500 beside another process of 100. */
static struct builder *start_with_context(void)
{
    struct builder *builder = start_recording(MP_RECORDER_EXPLAIN);
    builder_neighbours(builder, MP_NEIGHBOURS_BEFORE, 100 * MP_MIB, 0, NULL);
    read_usage(builder, MP_USAGE_AFTER_CONTEXT, 600);
    builder_allocate(builder, MP_MEMORY_PLAIN, GRANULE(0), 10 * MP_MIB);
    return builder;
}

static void memory_taken_unseen_is_unexplained_and_code_is_not(void **state)
{
    (void)state;
    struct builder *builder = start_with_context();
    read_usage(builder, MP_USAGE_PLAIN, 617);
    read_usage(builder, MP_USAGE_AFTER_CODE, 647);
    load_recording();
    assert_shares(10, 530, 100, 7);
    assert_true(loaded.memory[0].is_measured && loaded.memory[0].knows_others);
}

static void blurred_readings_are_not_trusted(void **state)
{
    (void)state;
    struct builder *builder = start_with_context();
    builder->is_blurred = true;
    read_usage(builder, MP_USAGE_AFTER_CODE, 900);
    builder->is_blurred = false;
    read_usage(builder, MP_USAGE_AFTER_CODE, 640);
    load_recording();
    assert_shares(10, 500, 100, 30);
    assert_true(loaded.memory[0].is_measured);
}

static void a_peak_without_a_reading_carries_the_nearest(void **state)
{
    (void)state;
    for (int is_nearer = 0; is_nearer <= 1; is_nearer++) {
        struct builder *builder = start_with_context();
        builder->now += 50000;
        builder_allocate(builder, MP_MEMORY_PLAIN, GRANULE(9), 2 * MP_MIB);
        builder_free(builder, GRANULE(9));
        builder->now += is_nearer ? 0 : 100000;
        read_usage(builder, MP_USAGE_PLAIN, 606);
        load_recording();
        assert_shares(12, 500, 100, is_nearer ? -4 : 0);
        assert_false(loaded.memory[0].is_measured);
    }
}

static void a_list_soon_after_the_context_corrects_it(void **state)
{
    (void)state;
    struct builder *builder = start_with_context();
    read_usage(builder, MP_USAGE_PLAIN, 610);
    builder->now += 100000000;
    builder_neighbours(builder, MP_NEIGHBOURS_LISTED, 130 * MP_MIB, 42, "python");
    load_recording();
    assert_shares(10, 470, 130, 0);
    assert_memory_equal(final_balance()->rows, loaded.memory[0].peak.rows,
                        sizeof final_balance()->rows);
    assert_true(loaded.devices[0].had_neighbours && loaded.devices[0].neighbour_pid == 42);
    assert_string_equal(loaded.devices[0].neighbour_name, "python");
}

static void a_list_that_makes_the_context_larger_moves_no_peak(void **state)
{
    (void)state;
    struct builder *builder = start_with_context();
    builder_free(builder, GRANULE(0));
    builder_neighbours(builder, MP_NEIGHBOURS_LISTED, 0, 0, NULL);
    load_recording();
    assert_shares(10, 600, 0, 0);
}

static void a_later_neighbour_changes_neither_context_nor_peak(void **state)
{
    (void)state;
    struct builder *builder = start_with_context();
    read_usage(builder, MP_USAGE_PLAIN, 610);
    builder->now += 60000000000;
    builder_neighbours(builder, MP_NEIGHBOURS_LISTED, 9000 * MP_MIB, 42, "python");
    read_usage(builder, MP_USAGE_PLAIN, 9510);
    load_recording();
    assert_shares(10, 500, 100, 0);
    assert_rows(final_balance(),
                (uint64_t[MP_ROWS]){10 * MP_MIB, 0, 0, 0, 500 * MP_MIB, 9000 * MP_MIB});
}

static void the_contexts_row_lasts_until_the_last_context_ends(void **state)
{
    (void)state;
    for (uint32_t ended = 1; ended <= 2; ended++) {
        struct builder *builder = start_with_context();
        builder->context = 2;
        builder_stream(builder, 7, MP_STREAM_LEGACY);
        for (builder->context = 1; builder->context <= ended; builder->context++)
            builder_context_end(builder);
        builder_wait(builder, MP_WAIT_CONTEXT, 1);
        load_recording();
        uint64_t context = ended == 1 ? 500 * MP_MIB : 0;
        assert_rows(final_balance(), (uint64_t[MP_ROWS]){0, 0, 0, 0, context, 100 * MP_MIB});
    }
}

static void without_neighbours_the_context_may_include_them(void **state)
{
    (void)state;
    struct builder *builder = start_recording(MP_RECORDER_EXPLAIN);
    read_usage(builder, MP_USAGE_AFTER_CONTEXT, 600);
    load_recording();
    assert_shares(0, 600, 0, 0);
    assert_false(loaded.memory[0].knows_others);
}

static void for_the_library_the_residual_is_context_and_moves_no_peak(void **state)
{
    (void)state;
    struct builder *builder = start_recording(MP_RECORDER_LIBRARY);
    builder_pool(builder, MP_MEMORY_MILLPOND, 0, 10 * MP_MIB, 0);
    builder_allocate(builder, MP_MEMORY_MILLPOND, GRANULE(0), 10 * MP_MIB);
    read_usage(builder, MP_USAGE_PLAIN, 610);
    builder_free(builder, GRANULE(0));
    read_usage(builder, MP_USAGE_PLAIN, 9000);
    load_recording();
    assert_shares(10, 600, 0, 0);
    assert_true(loaded.memory[0].is_measured && !loaded.memory[0].knows_others);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RECORDING_TEST(memory_taken_unseen_is_unexplained_and_code_is_not),
        RECORDING_TEST(blurred_readings_are_not_trusted),
        RECORDING_TEST(a_peak_without_a_reading_carries_the_nearest),
        RECORDING_TEST(a_list_soon_after_the_context_corrects_it),
        RECORDING_TEST(a_list_that_makes_the_context_larger_moves_no_peak),
        RECORDING_TEST(a_later_neighbour_changes_neither_context_nor_peak),
        RECORDING_TEST(the_contexts_row_lasts_until_the_last_context_ends),
        RECORDING_TEST(without_neighbours_the_context_may_include_them),
        RECORDING_TEST(for_the_library_the_residual_is_context_and_moves_no_peak),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
