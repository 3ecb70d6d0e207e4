/* Which free, or end of a context, belongs to which block. */
#include "support.h"

static void a_retained_block_ends_at_its_last_free(void **state)
{
    (void)state;
    struct builder *builder = start_recording(MP_RECORDER_LIBRARY);
    builder_allocate(builder, MP_MEMORY_MILLPOND, GRANULE(0), 100);
    builder_retain(builder, GRANULE(0));
    for (int i = 0; i < 3; i++)
        builder_free(builder, GRANULE(0));
    load_recording();
    assert_true(loaded.blocks.items[0].born == 1000 && loaded.blocks.items[0].died == 4000);
    assert_int_equal(loaded.calls.count, 4);
    assert_true(loaded.calls.items[1].object == 0 && loaded.calls.items[2].object == 0);
    assert_int_equal(loaded.calls.items[3].object, MP_NEVER);
}

static void a_failed_allocation_is_a_call_without_a_block(void **state)
{
    (void)state;
    struct builder *builder = start_recording(MP_RECORDER_EXPLAIN);
    builder->block_flags = MP_BLOCK_FAILED;
    builder_allocate(builder, MP_MEMORY_PLAIN, 0, UINT64_MAX - 1);
    load_recording();
    assert_true(loaded.blocks.count == 0 && loaded.calls.items[0].object == UINT64_MAX - 1);
    assert_peak(0);
}

static void free_slowly(struct builder *builder)
{
    builder->thread = 2;
    builder->now = 1500;
    builder->call_time = 20000;
    builder_free(builder, GRANULE(0));
}

static void a_slow_free_spares_the_next_block_at_its_address(void **state)
{
    (void)state;
    struct builder *builder = start_recording(MP_RECORDER_EXPLAIN);
    builder_allocate(builder, MP_MEMORY_PLAIN, GRANULE(0), 100);
    builder_allocate(builder, MP_MEMORY_PLAIN, GRANULE(0), 300);
    free_slowly(builder);
    load_recording();
    assert_int_equal(loaded.calls.items[2].object, 0);
    assert_true(loaded.blocks.items[0].died == 2000 && loaded.blocks.items[1].died == MP_NEVER);
    assert_peak(300, 2 * MP_MIB - 300);
}

static void a_slow_free_may_outlast_the_next_block(void **state)
{
    (void)state;
    struct builder *builder = start_recording(MP_RECORDER_EXPLAIN);
    builder_allocate(builder, MP_MEMORY_PLAIN, GRANULE(0), 100);
    builder_allocate(builder, MP_MEMORY_PLAIN, GRANULE(0), 300);
    builder_free(builder, GRANULE(0));
    free_slowly(builder);
    load_recording();
    assert_true(loaded.calls.items[2].object == 1 && loaded.calls.items[3].object == 0);
}

static void a_free_written_after_the_peak_is_after_it(void **state)
{
    (void)state;
    struct builder *builder = start_recording(MP_RECORDER_EXPLAIN);
    builder_allocate(builder, MP_MEMORY_PLAIN, GRANULE(0), 100);
    builder->now = 5000;
    builder_allocate(builder, MP_MEMORY_PLAIN, GRANULE(1), 100);
    builder->now = 4900;
    builder_free(builder, GRANULE(0));
    load_recording();
    assert_true(loaded.blocks.items[0].died > loaded.memory[0].peak.time);
    assert_peak(200, 4 * MP_MIB - 200);
}

static void a_context_takes_its_own_blocks_with_it(void **state)
{
    (void)state;
    struct builder *builder = start_recording(MP_RECORDER_EXPLAIN);
    for (unsigned kind = 0; kind < MP_MEMORY_KINDS; kind++)
        builder_allocate(builder, kind, GRANULE(kind), 512);
    builder_free(builder, GRANULE(MP_MEMORY_ARRAY));
    builder->context = 2;
    builder_allocate(builder, MP_MEMORY_PLAIN, GRANULE(20), 512);
    builder->context = 1;
    builder_context_end(builder);
    load_recording();
    for (unsigned kind = 0; kind < MP_MEMORY_KINDS; kind++) {
        bool survives = kind == MP_MEMORY_VIRTUAL || kind == MP_MEMORY_DRIVER_POOL;
        assert_int_equal(loaded.blocks.items[kind].died == MP_NEVER, survives);
        assert_int_equal(loaded.blocks.items[kind].was_abandoned,
                         !survives && kind != MP_MEMORY_ARRAY);
    }
    assert_int_equal(loaded.blocks.items[MP_MEMORY_KINDS].died, MP_NEVER);
}

static void each_of_many_live_blocks_meets_its_own_free(void **state)
{
    (void)state;
    const uint64_t count = 40000;
    const uint64_t prime = 7919;
    struct builder *builder = start_recording(MP_RECORDER_EXPLAIN);
    for (uint64_t i = 0; i < count; i++)
        builder_allocate(builder, MP_MEMORY_PLAIN, GRANULE(i), MP_MIB + 1);
    for (uint64_t i = 0; i < count; i++)
        builder_free(builder, GRANULE(i * prime % count));
    load_recording();
    for (uint64_t i = 0; i < count; i++)
        assert_int_equal(loaded.calls.items[count + i].object, i * prime % count);
    assert_peak(count * (MP_MIB + 1), count * (MP_MIB - 1));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RECORDING_TEST(a_retained_block_ends_at_its_last_free),
        RECORDING_TEST(a_failed_allocation_is_a_call_without_a_block),
        RECORDING_TEST(a_slow_free_spares_the_next_block_at_its_address),
        RECORDING_TEST(a_slow_free_may_outlast_the_next_block),
        RECORDING_TEST(a_free_written_after_the_peak_is_after_it),
        RECORDING_TEST(a_context_takes_its_own_blocks_with_it),
        RECORDING_TEST(each_of_many_live_blocks_meets_its_own_free),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
