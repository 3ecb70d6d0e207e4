/* What each kind of block takes, and the timeline. */
#include "support.h"

#include "report/memory_timeline.h"

static void small_blocks_share_a_granule(void **state)
{
    (void)state;
    struct builder *builder = start_recording(MP_RECORDER_EXPLAIN);
    builder_allocate(builder, MP_MEMORY_PLAIN, GRANULE(0), 4000);
    builder_allocate_padded(builder, MP_MEMORY_PITCHED, GRANULE(0) + 4096, 18000, 20480);
    builder_free(builder, GRANULE(0));
    load_recording();
    assert_peak(22000, 2 * MP_MIB - 22000);
    assert_true(loaded.memory[0].peak.time == 2000 && !loaded.memory[0].is_measured);
}

static void a_huge_block_takes_every_granule_that_it_touches(void **state)
{
    (void)state;
    struct builder *builder = start_recording(MP_RECORDER_EXPLAIN);
    builder_allocate(builder, MP_MEMORY_PLAIN, GRANULE(0) + 512, 65536 * MP_GIB);
    load_recording();
    assert_peak(65536 * MP_GIB, 2 * MP_MIB);
}

static void arrays_and_virtual_memory_take_their_size(void **state)
{
    (void)state;
    struct builder *builder = start_recording(MP_RECORDER_EXPLAIN);
    builder_allocate_padded(builder, MP_MEMORY_ARRAY, 1, 1000, 1100);
    builder_allocate(builder, MP_MEMORY_VIRTUAL, UINT64_MAX, 4 * MP_MIB);
    load_recording();
    assert_peak(4 * MP_MIB + 1000, 100);
}

static void host_and_managed_memory_are_in_no_row(void **state)
{
    (void)state;
    struct builder *builder = start_recording(MP_RECORDER_EXPLAIN);
    builder_allocate(builder, MP_MEMORY_MANAGED, GRANULE(0), 7);
    builder_allocate(builder, MP_MEMORY_PINNED, GRANULE(1), 100);
    builder_allocate(builder, MP_MEMORY_REGISTERED, GRANULE(2), 20);
    builder_free(builder, GRANULE(1));
    builder_allocate(builder, MP_MEMORY_MILLPOND_HOST, GRANULE(1), 50);
    builder->block_flags = MP_BLOCK_BACKING;
    builder_allocate(builder, MP_MEMORY_PINNED, GRANULE(3), 4096);
    load_recording();
    assert_peak(0);
    assert_true(loaded.peak_host_bytes == 120 && loaded.peak_managed_bytes == 7);
}

static void what_the_cache_holds_beyond_its_blocks_is_idle(void **state)
{
    (void)state;
    struct builder *builder = start_recording(MP_RECORDER_RUN);
    builder->block_flags = MP_BLOCK_BACKING;
    builder_allocate(builder, MP_MEMORY_PLAIN, GRANULE(0), 3 * MP_MIB);
    builder->block_flags = MP_BLOCK_CACHED;
    builder_allocate(builder, MP_MEMORY_PLAIN, GRANULE(0), 1000);
    builder_free(builder, GRANULE(0));
    builder_wait(builder, MP_WAIT_CONTEXT, 1);
    load_recording();
    assert_peak(1000, 24, 0, 4 * MP_MIB - 1024);
    assert_rows(final_balance(), (uint64_t[MP_ROWS]){[MP_ROW_IDLE] = 4 * MP_MIB});
    assert_true(loaded.blocks.count == 1 && loaded.calls.count == 3);
}

static void a_granule_with_the_cache_and_a_plain_block_counts_once(void **state)
{
    (void)state;
    struct builder *builder = start_recording(MP_RECORDER_RUN);
    builder_allocate(builder, MP_MEMORY_PLAIN, GRANULE(0), 512);
    builder->block_flags = MP_BLOCK_BACKING;
    builder_allocate(builder, MP_MEMORY_PLAIN, GRANULE(0) + 512, 1024);
    builder->block_flags = MP_BLOCK_CACHED;
    builder_allocate(builder, MP_MEMORY_PLAIN, GRANULE(0) + 512, 1024);
    load_recording();
    assert_peak(1536, 0, 0, 2 * MP_MIB - 1536);
}

static void pools_give_held_and_pending(void **state)
{
    (void)state;
    struct builder *builder = start_recording(MP_RECORDER_EXPLAIN);
    builder_pool(builder, MP_MEMORY_MILLPOND, 0, 2 * MP_MIB, 0);
    builder_pool(builder, MP_MEMORY_MILLPOND, 0, 8 * MP_MIB, MP_MIB);
    builder_allocate(builder, MP_MEMORY_MILLPOND, GRANULE(0), 1000);
    builder_pool(builder, MP_MEMORY_DRIVER_POOL, 0, 32 * MP_MIB, 0);
    builder_pool(builder, MP_MEMORY_DRIVER_POOL, 1, 32 * MP_MIB, 0);
    builder_allocate(builder, MP_MEMORY_DRIVER_POOL, GRANULE(9), 1);
    builder_pool(builder, MP_MEMORY_MILLPOND_HOST, 0, MP_GIB, 0);
    load_recording();
    assert_peak(1001, 535, MP_MIB, 71 * MP_MIB - 1536);
}

static void a_stale_pool_record_makes_no_row_negative(void **state)
{
    (void)state;
    struct builder *builder = start_recording(MP_RECORDER_EXPLAIN);
    builder_pool(builder, MP_MEMORY_MILLPOND, 0, 2048, 2048);
    builder_allocate(builder, MP_MEMORY_MILLPOND, GRANULE(0), 1536);
    builder_allocate(builder, MP_MEMORY_DRIVER_POOL, GRANULE(1), 512);
    load_recording();
    assert_peak(2048, 0, 512);
}

static void devices_have_peaks_of_their_own(void **state)
{
    (void)state;
    struct builder *builder = start_recording(MP_RECORDER_EXPLAIN);
    builder_allocate(builder, MP_MEMORY_PLAIN, GRANULE(0), 2 * MP_MIB);
    builder_free(builder, GRANULE(0));
    builder->device = 63;
    builder_allocate(builder, MP_MEMORY_PLAIN, GRANULE(0), 6 * MP_MIB);
    load_recording();
    assert_peak(2 * MP_MIB);
    assert_rows(&loaded.memory[63].peak, (uint64_t[MP_ROWS]){6 * MP_MIB});
}

static void a_long_timeline_keeps_a_brief_spike_and_the_fall_after_it(void **state)
{
    (void)state;
    struct builder *builder = start_recording(MP_RECORDER_EXPLAIN);
    for (uint64_t i = 0; i < 10000; i++) {
        builder_allocate(builder, MP_MEMORY_VIRTUAL, 1, i == 1234 ? MP_GIB : i);
        builder_free(builder, 1);
    }
    builder->now += 1000000;
    builder_end(builder, MP_END_EXIT);
    load_recording();
    const struct mp_device_memory *memory = &loaded.memory[0];
    size_t spikes = 0;
    for (size_t i = 0; i < memory->timeline.count; i++)
        spikes += memcmp(&memory->timeline.items[i], &memory->peak, sizeof memory->peak) == 0;
    assert_true(spikes == 1 && memory->timeline.count > MP_TIMELINE_POINTS / 4);
    assert_int_equal(mp_balance_taken(final_balance()), 0);
}

#define SLOTS 64
/* Slots straddle the granules, so blocks share them in every way. */
#define SLOT_BYTES (5 * MP_MIB + 4096)

static uint64_t taken_by(const uint64_t sizes[SLOTS])
{
    bool is_touched[3 * SLOTS] = {false};
    uint64_t bytes = 0;
    for (uint64_t slot = 0; slot < SLOTS; slot++) {
        uint64_t start = slot * SLOT_BYTES;
        for (uint64_t i = start >> 21; sizes[slot] && i << 21 < start + sizes[slot]; i++) {
            bytes += is_touched[i] ? 0 : 2 * MP_MIB;
            is_touched[i] = true;
        }
    }
    return bytes;
}

static void random_blocks_take_what_a_count_of_granules_gives(void **state)
{
    (void)state;
    struct builder *builder = start_recording(MP_RECORDER_EXPLAIN);
    uint64_t sizes[SLOTS] = {0};
    uint64_t most = 0;
    for (uint64_t i = 0, seed = 1; i < 5000; i++) {
        uint64_t slot = random_below(&seed, SLOTS);
        uint64_t address = GRANULE(0) + slot * SLOT_BYTES;
        sizes[slot] = sizes[slot] ? 0 : 1 + random_below(&seed, SLOT_BYTES);
        if (sizes[slot])
            builder_allocate(builder, MP_MEMORY_PLAIN, address, sizes[slot]);
        else
            builder_free(builder, address);
        most = mp_max(most, taken_by(sizes));
    }
    builder->now *= 2;
    builder_end(builder, MP_END_EXIT);
    load_recording();
    assert_int_equal(mp_balance_taken(&loaded.memory[0].peak), most);
    assert_int_equal(mp_balance_taken(final_balance()), taken_by(sizes));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RECORDING_TEST(small_blocks_share_a_granule),
        RECORDING_TEST(a_huge_block_takes_every_granule_that_it_touches),
        RECORDING_TEST(arrays_and_virtual_memory_take_their_size),
        RECORDING_TEST(host_and_managed_memory_are_in_no_row),
        RECORDING_TEST(what_the_cache_holds_beyond_its_blocks_is_idle),
        RECORDING_TEST(a_granule_with_the_cache_and_a_plain_block_counts_once),
        RECORDING_TEST(pools_give_held_and_pending),
        RECORDING_TEST(a_stale_pool_record_makes_no_row_negative),
        RECORDING_TEST(devices_have_peaks_of_their_own),
        RECORDING_TEST(a_long_timeline_keeps_a_brief_spike_and_the_fall_after_it),
        RECORDING_TEST(random_blocks_take_what_a_count_of_granules_gives),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
