/* Statistics, reserve and trim. */
#include "support/suite.h"

#include <stdatomic.h>

/* A real driver's page tables, events and streams come out of the same memory. */
#define DRIVER_SLACK (on_emulator() ? 0 : 8 * MP_MIB)

static void expect_driver_to_agree(uint64_t free_when_empty)
{
    uint64_t accounted = device_free_bytes() + stats().held_bytes;
    expect_at_most(accounted, free_when_empty + DRIVER_SLACK);
    expect_at_most(free_when_empty, accounted + DRIVER_SLACK);
}

TEST(held_is_what_the_driver_says_we_took)
{
    CUstream stream = stream_new();
    block_free(block_new(MP_GIB, stream), stream);
    expect_trim_to_return_everything();
    uint64_t free_when_empty = device_free_bytes();

    uint64_t seed = 1;
    struct block blocks[40] = {0};
    for (size_t i = 0; i < 400; i++) {
        struct block *block = &blocks[random_below(&seed, COUNT(blocks))];
        block_free(*block, stream);
        *block = block_new(random_size(&seed, 27), stream);
        if (i % 100 == 99)
            expect_ok(millpond_trim(0, 0));
        expect_driver_to_agree(free_when_empty);
    }
    for (size_t i = 0; i < COUNT(blocks); i++)
        block_free(blocks[i], stream);
    expect_trim_to_return_everything();
    expect_driver_to_agree(free_when_empty);
}

TEST_AT_EACH_AGE(requested_and_padding_are_exact)
{
    CUstream stream = stream_new();
    static const size_t sizes[] = {1, 511, 512, 513, 4000, MP_MIB + 1, 33 * MP_MIB - 1};
    struct block blocks[COUNT(sizes)];
    uint64_t requested = 0;
    uint64_t aligned = 0;
    for (size_t i = 0; i < COUNT(sizes); i++) {
        blocks[i] = block_new(sizes[i], stream);
        requested += sizes[i];
        aligned += mp_round_up(sizes[i], 512);
        expect_equal(stats().requested_bytes, requested);
        expect_equal(stats().padding_bytes, aligned - requested);
        expect_equal(stats().live_blocks, i + 1);
    }
    for (size_t i = 0; i < COUNT(sizes); i++) {
        block_free(blocks[i], stream);
        requested -= sizes[i];
        expect_equal(stats().requested_bytes, requested);
    }
}

TEST(a_block_is_pending_while_its_work_is_queued)
{
    CUstream own = stream_new();
    CUstream other = stream_new();
    struct block block = block_new(8 * MP_MIB, own);
    stream_follow(other, own);
    block_use_slowly(&block, other);
    block_free(block, other);
    expect_at_most(8 * MP_MIB, stats().pending_bytes);

    settle();
    expect_cuda(mp_cuda.context_synchronize());
    expect_equal(stats().pending_bytes, 0);
}

TEST(the_peak_lasts_until_a_trim)
{
    struct block kept = block_new(1, NULL);
    block_free(block_new(100 * MP_MIB, NULL), NULL);
    expect_at_most(100 * MP_MIB, stats().peak_held_bytes);
    expect_ok(millpond_trim(0, 0));
    expect_equal(stats().peak_held_bytes, stats().held_bytes);
    expect_at_most(stats().held_bytes, LARGEST_PAGE);
    block_free(kept, NULL);
}

TEST(a_small_pool_takes_a_small_page)
{
    struct block block = block_new(4000, NULL);
    expect_equal(stats().held_bytes, SMALLEST_PAGE);
    block_free(block, NULL);
}

static void churn_between_streams(void *stop)
{
    CUstream streams[] = {stream_new(), stream_new(), MILLPOND_ANY_STREAM};
    uint64_t seed = 1;
    while (!atomic_load((atomic_bool *)stop)) {
        struct block block = block_new(random_size(&seed, 25), streams[random_below(&seed, 3)]);
        block_free(block, streams[random_below(&seed, 3)]);
        mp_os_yield();
    }
}

TEST(the_accounts_add_up_at_every_instant)
{
    atomic_bool stop = false;
    struct thread threads[2];
    for (size_t i = 0; i < COUNT(threads); i++)
        thread_start(&threads[i], primary_context, churn_between_streams, &stop);
    uint64_t fences = stats().fences;
    for (int i = 0; i < 1000 || stats().fences < fences + 200; i++)
        expect_at_most(stats().live_blocks, COUNT(threads));
    stop = true;
    for (size_t i = 0; i < COUNT(threads); i++)
        thread_join(&threads[i]);
}

TEST(reserved_memory_serves_every_stream_without_the_driver)
{
    CUstream streams[] = {stream_new(), stream_new(), MILLPOND_ANY_STREAM};
    expect_ok(millpond_reserve(256 * MP_MIB, streams[0]));
    millpond_stats reserved = stats();
    expect_at_most(256 * MP_MIB, reserved.idle_bytes);
    expect_at_most(reserved.held_bytes, 256 * MP_MIB + LARGEST_PAGE);
    expect_ok(millpond_reserve(100 * MP_MIB, streams[1]));
    expect_ok(millpond_reserve(0, streams[1]));

    struct block blocks[COUNT(streams)];
    for (size_t i = 0; i < COUNT(streams); i++)
        blocks[i] = block_new(70 * MP_MIB, streams[i]);
    expect_equal(stats().driver_calls, reserved.driver_calls);
    for (size_t i = 0; i < COUNT(streams); i++)
        block_free(blocks[i], streams[i]);
}

TEST(reserve_counts_live_blocks_and_keeps_to_the_limit)
{
    set_limit(128 * MP_MIB);
    struct block block = block_new(100 * MP_MIB, NULL);
    expect_ok(millpond_reserve(128 * MP_MIB, NULL));
    expect_equal(stats().held_bytes, 128 * MP_MIB);
    expect_status(millpond_reserve(130 * MP_MIB, NULL), MILLPOND_ERROR_OUT_OF_MEMORY);
    expect_equal(stats().held_bytes, 128 * MP_MIB);
    block_free(block, NULL);
}

TEST(trim_keeps_about_what_it_is_told_to)
{
    struct block blocks[16];
    for (size_t i = 0; i < COUNT(blocks); i++)
        blocks[i] = block_new(32 * MP_MIB, NULL);
    for (size_t i = 0; i < COUNT(blocks); i++)
        block_free(blocks[i], NULL);
    uint64_t held = stats().held_bytes;
    expect_ok(millpond_trim(0, held));
    expect_equal(stats().held_bytes, held);
    expect_ok(millpond_trim(0, 200 * MP_MIB));
    expect_at_most(stats().held_bytes, 200 * MP_MIB);
    expect_at_most(200 * MP_MIB - 2 * LARGEST_PAGE, stats().held_bytes);
}

TEST_AT_EACH_AGE(trim_waits_for_pending_memory_and_spares_live_blocks)
{
    CUstream stream = stream_new();
    struct block kept = block_new(MP_KIB, stream);
    struct block blocks[] = {block_new(100 * MP_MIB, stream), block_new(10 * MP_MIB, stream)};
    block_fill(&kept, stream);
    for (size_t i = 0; i < COUNT(blocks); i++) {
        block_use_slowly(&blocks[i], stream);
        block_free(blocks[i], stream);
    }
    gatekeeper_start(20);
    expect_ok(millpond_trim(0, 0));
    expect_equal(stats().held_bytes, SMALLEST_PAGE);
    block_check(&kept, stream);
    block_free(kept, stream);
}

TEST(a_trimmed_pool_has_nothing_left_in_the_driver)
{
    skip_unless(on_emulator());
    uint64_t allocations = emulator.live("allocations");
    block_cycle(100 * MP_MIB, stream_new());
    expect_trim_to_return_everything();
    expect_equal(emulator.live("pages"), 0);
    expect_equal(emulator.live("mappings"), 0);
    expect_at_most(emulator.live("allocations"), allocations);
}
