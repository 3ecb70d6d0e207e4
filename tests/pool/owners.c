/* Blocks with several owners, and blocks with no stream. */
#include "support/suite.h"

TEST(a_retained_block_lives_until_its_last_free)
{
    CUstream stream = stream_new();
    struct block block = block_new(1000, stream);
    for (int i = 0; i < 1000; i++)
        expect_ok(millpond_retain(block.ptr));
    for (int i = 0; i < 1000; i++)
        block_free(block, stream);
    expect_equal(stats().live_blocks, 1);
    expect_equal(stats().requested_bytes, 1000);

    block_free(block, stream);
    expect_equal(stats().live_blocks, 0);
    expect_status(millpond_free(block.ptr, stream), MILLPOND_ERROR_INVALID_POINTER);
    expect_status(millpond_retain(block.ptr), MILLPOND_ERROR_INVALID_POINTER);
}

TEST_AT_EACH_AGE(a_retained_block_is_reused_after_its_slowest_owner)
{
    set_limit(32 * MP_MIB);
    CUstream streams[] = {stream_new(), stream_new(), stream_new()};
    for (size_t slow = 0; slow < COUNT(streams); slow++) {
        struct block block = block_new(32 * MP_MIB, streams[0]);
        block_fill(&block, streams[0]);
        for (size_t i = 1; i < COUNT(streams); i++) {
            expect_ok(millpond_retain(block.ptr));
            stream_follow(streams[i], streams[0]);
        }
        gate_hold(streams[slow]);
        gatekeeper_start(20);
        for (size_t i = 0; i < COUNT(streams); i++) {
            block_check(&block, streams[i]);
            block_free(block, streams[i]);
        }
        block_cycle(32 * MP_MIB, streams[(slow + 1) % COUNT(streams)]);
        settle();
    }
}

TEST_AT_EACH_AGE(an_owner_may_end_its_stream_or_give_none)
{
    CUstream own = stream_new();
    CUstream ended = stream_new();
    CUstream unnamed = stream_new();
    struct block block = block_new(MP_MIB, own);
    block_fill(&block, own);
    CUstream readers[] = {ended, unnamed};
    for (size_t i = 0; i < COUNT(readers); i++) {
        expect_ok(millpond_retain(block.ptr));
        stream_follow(readers[i], own);
        gate_hold(readers[i]);
        block_check(&block, readers[i]);
    }
    block_free(block, ended);
    stream_delete(ended);
    block_free(block, MILLPOND_ANY_STREAM);
    block_free(block, own);
    block_cycle(MP_MIB, own);
    assert_true(stream_is_busy(unnamed));
}

struct owner {
    struct block *blocks;
    size_t count;
};

static void read_and_free_all(void *argument)
{
    struct owner *owner = argument;
    CUstream stream = stream_new();
    gate_hold(stream);
    for (size_t i = 0; i < owner->count; i++) {
        expect_ok(millpond_retain(owner->blocks[i].ptr));
        block_check(&owner->blocks[i], stream);
        block_free(owner->blocks[i], stream);
        block_free(owner->blocks[i], stream);
        block_cycle(owner->blocks[i].bytes, stream);
    }
}

TEST_AT_EACH_AGE(threads_retain_and_free_the_same_blocks_at_once)
{
    CUstream stream = stream_new();
    struct block blocks[100];
    struct owner owners[4];
    for (size_t i = 0; i < COUNT(blocks); i++) {
        blocks[i] = block_new(512 * (i + 1), stream);
        block_fill(&blocks[i], stream);
        for (size_t owner = 1; owner < COUNT(owners); owner++)
            expect_ok(millpond_retain(blocks[i].ptr));
    }
    stream_finish(stream);
    for (size_t i = 0; i < COUNT(owners); i++)
        owners[i] = (struct owner){blocks, COUNT(blocks)};
    gatekeeper_start(2);
    threads_run(read_and_free_all, owners);
    expect_equal(stats().live_blocks, 0);
}

TEST_AT_EACH_AGE(any_stream_never_gets_what_a_busy_stream_freed)
{
    CUstream slow = stream_new();
    CUstream other = stream_new();
    static const size_t sizes[] = {512, MP_MIB, 40 * MP_MIB};
    for (size_t i = 0; i < COUNT(sizes); i++) {
        struct block block = block_new(sizes[i], slow);
        block_use_slowly(&block, slow);
        block_free(block, slow);

        struct block ready = block_new(sizes[i], MILLPOND_ANY_STREAM);
        expect(!blocks_overlap(block, ready), "a block in use was handed out as ready");
        block_fill(&ready, other);
        block_check(&ready, other);
        block_free(ready, other);
    }
    assert_true(stream_is_busy(slow));
}

TEST_AT_EACH_AGE(any_stream_covers_the_work_of_a_destroyed_stream)
{
    set_limit(32 * MP_MIB);
    CUstream ended = stream_new();
    CUstream other = stream_new();
    struct block block = block_new(32 * MP_MIB, ended);
    block_use_slowly(&block, ended);
    stream_delete(ended);
    gatekeeper_start(30);
    block_free(block, MILLPOND_ANY_STREAM);
    block_cycle(32 * MP_MIB, other);
}

TEST(any_stream_bounds_what_a_host_that_runs_ahead_can_hold)
{
    CUstream stream = stream_new();
    gatekeeper_start(10);
    for (int i = 0; i < 256; i++) {
        struct block block = block_new(16 * MP_MIB, MILLPOND_ANY_STREAM);
        gate_hold(stream);
        block_fill(&block, stream);
        block_free(block, MILLPOND_ANY_STREAM);
    }
    expect_at_most(stats().peak_held_bytes, MP_GIB);
}

/* Reading the accounts takes the freed blocks out of their batch before that is full. */
TEST(any_stream_bound_holds_while_the_accounts_are_read)
{
    CUstream stream = stream_new();
    gatekeeper_start(50);
    for (int i = 0; i < 100; i++) {
        struct block block = block_new(8 * MP_MIB, MILLPOND_ANY_STREAM);
        gate_hold(stream);
        block_free(block, MILLPOND_ANY_STREAM);
        expect_at_most(stats().pending_bytes, 256 * MP_MIB);
    }
}

TEST(any_stream_frees_share_their_fences)
{
    uint64_t fences = stats().fences;
    for (int i = 0; i < 10000; i++)
        block_free(block_new(4 * MP_KIB, MILLPOND_ANY_STREAM), MILLPOND_ANY_STREAM);
    expect_at_most(stats().fences - fences, 1000);
}
