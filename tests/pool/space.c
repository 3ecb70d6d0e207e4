/* The pool holds little, and runs out only when it must. */
#include "support/suite.h"

#include <malloc.h>

TEST_AT_EACH_AGE(case_12_a_freed_block_makes_room_for_a_larger_one)
{
    set_limit(MP_GIB);
    CUstream stream = stream_new();
    block_cycle(512 * MP_MIB, stream);
    block_cycle(768 * MP_MIB, stream);
    expect_at_most(stats().peak_held_bytes, MP_GIB);
}

TEST_AT_EACH_AGE(case_14_memory_grown_in_steps_serves_one_request)
{
    set_limit(MP_GIB);
    CUstream stream = stream_new();
    struct block blocks[20];
    for (size_t i = 0; i < COUNT(blocks); i++)
        blocks[i] = block_new(((size_t)768 << i) + 1, stream);
    for (size_t i = 0; i < COUNT(blocks); i++)
        block_free(blocks[i], stream);
    block_cycle(MP_GIB, stream);
    expect_at_most(stats().peak_held_bytes, MP_GIB);
}

TEST(case_14_scattered_holes_serve_one_request)
{
    set_limit(MP_GIB);
    CUstream stream = stream_new();
    /* Slabs of one block each could be returned, and that would leave no holes. */
    block_free(block_new(MP_GIB, stream), stream);
    struct block blocks[32];
    for (size_t i = 0; i < COUNT(blocks); i++)
        blocks[i] = block_new(32 * MP_MIB, stream);
    for (size_t i = 0; i < COUNT(blocks); i += 2) {
        block_fill(&blocks[i + 1], stream);
        block_free(blocks[i], stream);
    }

    void *ptr = NULL;
    if (pages_can_move()) {
        block_cycle(256 * MP_MIB, stream);
    } else if (millpond_malloc(&ptr, 256 * MP_MIB, stream) != MILLPOND_OK) {
        expect_error_to_say("512 MiB");
        expect_error_to_say("largest");
        expect_error_to_say("32 MiB");
    }
    expect_ok(millpond_free(ptr, stream));
    for (size_t i = 1; i < COUNT(blocks); i += 2) {
        block_check(&blocks[i], stream);
        block_free(blocks[i], stream);
    }
}

TEST(case_14_scattered_holes_grown_one_by_one_serve_one_request)
{
    skip_unless(pages_can_move());
    set_limit(MP_GIB);
    CUstream stream = stream_new();
    struct block blocks[32];
    for (size_t i = 0; i < COUNT(blocks); i++)
        blocks[i] = block_new(32 * MP_MIB, stream);
    for (size_t i = 0; i < COUNT(blocks); i += 2)
        block_free(blocks[i], stream);
    block_cycle(256 * MP_MIB, stream);
    for (size_t i = 1; i < COUNT(blocks); i += 2)
        block_free(blocks[i], stream);
}

TEST(case_16_a_repeated_request_leaves_the_driver_alone)
{
    CUstream stream = stream_new();
    uint64_t calls = 0;
    for (int round = 0; round < 1000; round++) {
        struct block block = block_new(24 * MP_MIB, stream);
        block_fill(&block, stream);
        block_free(block, stream);
        stream_finish(stream);
        if (round == 0)
            calls = stats().driver_calls;
    }
    expect_at_most(1, calls);
    expect_equal(stats().driver_calls, calls);
}

/* Like a training step: activations pile up between temporaries, then go in another order. */
static void run_fixed_shape(uint64_t seed, CUstream stream)
{
    struct block kept[60];
    for (size_t i = 0; i < COUNT(kept); i++) {
        struct block temporary = block_new(random_size(&seed, 27), stream);
        kept[i] = block_new(random_size(&seed, 26), stream);
        block_free(temporary, stream);
    }
    for (size_t i = 0; i < COUNT(kept); i += 2)
        block_free(kept[i], stream);
    for (size_t i = 1; i < COUNT(kept); i += 2) {
        struct block gradient = block_new(2 * kept[i].bytes + random_size(&seed, 27), stream);
        block_free(kept[i], stream);
        block_free(gradient, stream);
    }
    stream_finish(stream);
}

TEST(a_fixed_shape_settles_after_its_first_rounds)
{
    CUstream stream = stream_new();
    for (uint64_t shape = 1; shape <= 5; shape++) {
        struct block weights = block_new(shape * 3000 * MP_KIB, stream);
        for (int round = 0; round < 8; round++)
            run_fixed_shape(shape, stream);
        uint64_t calls = stats().driver_calls;
        for (int round = 0; round < 20; round++)
            run_fixed_shape(shape, stream);
        expect(stats().driver_calls == calls, "shape %d still made %d driver calls", (int)shape,
               (int)(stats().driver_calls - calls));
        block_free(weights, stream);
        expect_trim_to_return_everything();
    }
}

/* Fills the limit, and frees every other block behind slow work. */
static void leave_busy_holes(struct block *blocks, size_t count, CUstream stream)
{
    set_limit(count * 64 * MP_MIB);
    for (size_t i = 0; i < count; i++) {
        blocks[i] = block_new(64 * MP_MIB, stream);
        block_fill(&blocks[i], stream);
    }
    for (size_t i = 0; i < count; i += 2) {
        block_use_slowly(&blocks[i], stream);
        block_free(blocks[i], stream);
    }
}

static void move_busy_pages(CUstream busy, CUstream taker)
{
    struct block blocks[8];
    leave_busy_holes(blocks, COUNT(blocks), busy);
    uint64_t moves = stats().page_moves;
    block_cycle(128 * MP_MIB, taker);
    expect_at_most(moves + 1, stats().page_moves);
    assert_true(stream_is_busy(busy));

    gatekeeper_start(20);
    block_cycle(32 * MP_MIB, stream_new());
    expect_ok(millpond_trim(0, 0));
    for (size_t i = 1; i < COUNT(blocks); i += 2) {
        block_check(&blocks[i], busy);
        block_free(blocks[i], busy);
    }
}

TEST(pages_move_while_their_stream_is_busy)
{
    skip_unless(pages_can_move());
    CUstream stream = stream_new();
    move_busy_pages(stream, stream);
}

TEST(pages_that_move_to_another_stream_keep_their_fence)
{
    skip_unless(pages_can_move());
    CUstream busy = stream_new();
    move_busy_pages(busy, stream_new());
}

TEST(many_streams_with_a_small_block_each_hold_little)
{
    CUstream streams[64];
    struct block blocks[COUNT(streams)];
    for (size_t i = 0; i < COUNT(streams); i++) {
        streams[i] = stream_new();
        blocks[i] = block_new(4000, streams[i]);
    }
    expect_at_most(stats().held_bytes, LARGEST_PAGE);
    for (size_t i = 0; i < COUNT(streams); i++)
        block_free(blocks[i], streams[i]);
}

static void use_short_lived_streams(int count)
{
    uint64_t events = on_emulator() ? emulator.live("events") : 0;
    for (int i = 0; i < count; i++) {
        CUstream stream = stream_new();
        struct block block = block_new((size_t)(1 + i % 4) * MP_MIB, stream);
        block_fill(&block, stream);
        block_free(block, stream);
        stream_finish(stream);
        stream_delete(stream);
    }
    if (on_emulator())
        expect_at_most(emulator.live("events"), events + 512);
}

TEST(thousands_of_short_lived_streams_leave_little_behind)
{
    use_short_lived_streams(3000);
    expect_at_most(stats().peak_held_bytes, 64 * MP_MIB);
}

/* What these leave has no fence, and only a context-wide call could get it back. */
TEST(streams_that_end_mature_leave_no_more_than_the_limit)
{
    streams_set_age(TEST_KIND_MATURE);
    set_limit(64 * MP_MIB);
    use_short_lived_streams(200);
    expect_at_most(stats().peak_held_bytes, 64 * MP_MIB);
}

static void hand_over_large_blocks(void *seed)
{
    CUstream here = stream_new();
    CUstream there = stream_new();
    for (int i = 0; i < 100; i++) {
        struct block block = block_new(64 * MP_MIB - random_below(seed, 2) * 24 * MP_MIB, here);
        stream_follow(there, here);
        gate_hold(there);
        block_fill(&block, there);
        block_free(block, random_below(seed, 8) ? there : MILLPOND_ANY_STREAM);
    }
}

/* A block keeps at most its own bytes and a page at each end from the other threads. */
TEST(threads_that_compete_at_the_limit_never_run_out)
{
    uint64_t seeds[] = {1, 2, 3, 4};
    size_t limit = COUNT(seeds) * (64 * MP_MIB + 2 * LARGEST_PAGE);
    set_limit(limit);
    gatekeeper_start(2);
    threads_run(hand_over_large_blocks, seeds);
    expect_at_most(stats().peak_held_bytes, limit);
}

TEST(a_limit_need_not_be_a_multiple_of_a_large_page)
{
    static const size_t limits[] = {2 * MP_MIB, 7 * MP_MIB, 70 * MP_MIB + 1, 1022 * MP_MIB};
    CUstream stream = stream_new();
    for (size_t i = 0; i < COUNT(limits); i++) {
        set_limit(limits[i]);
        size_t usable = mp_round_down(limits[i], SMALLEST_PAGE);
        block_free(block_new(usable / 2, stream), stream);
        block_free(block_new(usable, stream), stream);
        expect_out_of_memory(limits[i] + 1, stream);
        expect_at_most(stats().peak_held_bytes, limits[i]);
    }
}

static size_t host_bytes_in_use(void)
{
#if defined(_WIN32)
    return windows_heap_bytes();
#elif __GLIBC_PREREQ(2, 33)
    return mallinfo2().uordblks + mallinfo2().hblkhd;
#else
    return (size_t)mallinfo().uordblks + (size_t)mallinfo().hblkhd;
#endif
}

/* Alone, so that no spare bookkeeping is left from another test. */
TEST_ALONE(bookkeeping_takes_at_most_128_bytes_a_block)
{
    skip_unless(!SANITIZED && on_emulator());
    fixture_begin(TEST_KIND_YOUNG);
    CUstream stream = stream_new();
    static void *blocks[300000];
    stream_mature(stream);
    size_t before = host_bytes_in_use();
    for (size_t count = 1; count <= COUNT(blocks); count++) {
        blocks[count - 1] = block_new(512 * (1 + count % 4), stream).ptr;
        /* Often enough to catch a table that has just doubled. */
        if (count >= 20000 && count % 1000 == 0)
            expect_at_most(host_bytes_in_use() - before, 128 * count);
    }
    for (size_t i = 0; i < COUNT(blocks); i++)
        expect_ok(millpond_free(blocks[i], stream));
}
