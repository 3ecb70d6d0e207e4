/* Freed memory is reused only in an order that is safe, and nobody waits for it. */
#include "support/suite.h"

TEST_AT_EACH_AGE(case_01_destroyed_streams_give_their_memory_back)
{
    set_limit(64 * MP_MIB);
    gatekeeper_start(30);
    for (int i = 0; i < 8; i++) {
        CUstream stream = stream_new();
        struct block block = block_new(8 * MP_MIB, stream);
        block_use_slowly(&block, stream);
        block_free(block, stream);
        stream_delete(stream);
    }
    CUstream last = stream_new();
    block_cycle(64 * MP_MIB, last);
    expect_at_most(stats().peak_held_bytes, 64 * MP_MIB);
}

TEST_AT_EACH_AGE(case_02_a_reused_stream_handle_is_a_new_stream)
{
    static const size_t sizes[] = {512, 150 * MP_KIB, 8 * MP_MIB, 40 * MP_MIB};
    for (size_t i = 0; i < COUNT(sizes); i++) {
        CUstream old = stream_new();
        struct block block = block_new(sizes[i], old);
        block_use_slowly(&block, old);
        block_free(block, old);
        stream_delete(old);

        CUstream successor = stream_new();
        expect(successor == old || !on_emulator(), "the emulator did not reuse the handle");
        block_cycle(sizes[i], successor);
        settle();
    }
}

TEST_AT_EACH_AGE(case_03_a_free_with_no_stream_covers_every_stream)
{
    CUstream slow = stream_new();
    CUstream other = stream_new();
    struct block block = block_new(MP_MIB, MILLPOND_ANY_STREAM);
    block_use_slowly(&block, slow);
    block_free(block, MILLPOND_ANY_STREAM);

    struct block next = block_new(MP_MIB, MILLPOND_ANY_STREAM);
    expect(!blocks_overlap(block, next), "a block in use was handed out as ready");
    block_fill(&next, other);
    block_check(&next, other);
    block_cycle(MP_MIB, other);
    block_free(next, MILLPOND_ANY_STREAM);
    assert_true(stream_is_busy(slow));
}

struct busy_blocks {
    CUstream stream;
    struct block blocks[3];
};

static void free_allocate_and_open_the_gate(void *argument)
{
    struct busy_blocks *busy = argument;
    for (size_t i = 0; i < COUNT(busy->blocks); i++)
        block_free(busy->blocks[i], busy->stream);
    CUstream own = stream_new();
    block_cycle(MP_KIB, own);
    block_cycle(100 * MP_MIB, own);
    block_cycle(200 * MP_MIB, busy->stream);
    expect(stream_is_busy(busy->stream), "the gate did not hold");
    gate_open();
}

TEST_AT_EACH_AGE(case_04_calls_finish_while_work_waits_for_the_host)
{
    struct busy_blocks busy = {.stream = stream_new()};
    static const size_t sizes[] = {MP_KIB, 3 * MP_MIB, 64 * MP_MIB};
    for (size_t i = 0; i < COUNT(sizes); i++) {
        busy.blocks[i] = block_new(sizes[i], busy.stream);
        block_use_slowly(&busy.blocks[i], busy.stream);
    }
    thread_run(primary_context, free_allocate_and_open_the_gate, &busy);
    expect_equal(stats().live_blocks, 0);
}

/* A free on another stream than the block's own makes the next allocation look elsewhere. */
static void allocate_here_and_free_there(void *rounds)
{
    CUstream here = stream_new();
    CUstream there = stream_new();
    for (uint64_t i = 0; i < *(uint64_t *)rounds; i++) {
        struct block block = block_new(16 * MP_KIB, here);
        block_fill(&block, here);
        stream_follow(there, here);
        if (i % 128 == 0)
            gate_hold(there);
        block_check(&block, there);
        block_free(block, there);
    }
}

TEST(case_05_a_block_is_never_visible_before_its_fence)
{
    uint64_t count = setting("MILLPOND_TEST_ROUNDS", SANITIZED ? 1000 : 5000);
    set_watchdog((unsigned)(120 + count / 1000));
    uint64_t rounds[] = {count, count};
    set_limit(4 * MP_MIB);
    gatekeeper_start(1);
    threads_run(allocate_here_and_free_there, rounds);
    expect_at_most(stats().peak_held_bytes, 4 * MP_MIB);
}

TEST_AT_EACH_AGE(case_13_another_stream_takes_busy_memory_in_order)
{
    set_limit(MP_GIB);
    CUstream first = stream_new();
    CUstream second = stream_new();
    struct block block = block_new(600 * MP_MIB, first);
    block_use_slowly(&block, first);
    block_free(block, first);

    /* The second stream can wait on the device, so the host need not. */
    block_cycle(600 * MP_MIB, second);
    assert_true(stream_is_busy(second));
    expect_at_most(stats().peak_held_bytes, MP_GIB);
}

TEST_AT_EACH_AGE(memory_taken_behind_a_device_wait_is_safe_for_that_stream_only)
{
    set_limit(64 * MP_MIB);
    CUstream streams[] = {stream_new(), stream_new(), stream_new()};
    gatekeeper_start(30);
    struct block block = block_new(64 * MP_MIB, streams[0]);
    block_use_slowly(&block, streams[0]);
    block_free(block, streams[0]);

    struct block part = block_new(8 * MP_MIB, streams[1]);
    block_fill(&part, streams[1]);
    block_cycle(8 * MP_MIB, streams[2]);
    struct block ready = block_new(8 * MP_MIB, MILLPOND_ANY_STREAM);
    block_fill(&ready, NULL);
    block_check(&ready, NULL);
    block_check(&part, streams[1]);
    block_free(ready, NULL);
    block_free(part, streams[1]);
}

TEST_AT_EACH_AGE(a_stream_reuses_its_own_memory_while_it_is_busy)
{
    CUstream stream = stream_new();
    struct block block = block_new(8 * MP_MIB, stream);
    block_use_slowly(&block, stream);
    block_free(block, stream);
    uint64_t held = stats().held_bytes;
    for (int i = 0; i < 10; i++)
        block_cycle(8 * MP_MIB, stream);
    assert_true(stream_is_busy(stream));
    /* Without stream ids this may be a new stream with the old one's handle. */
    if (mp_cuda.stream_get_id)
        expect_equal(stats().held_bytes, held);
}

TEST(a_mature_stream_seldom_fences)
{
    skip_unless(mp_cuda.stream_get_id != NULL);
    CUstream stream = stream_new();
    stream_mature(stream);
    uint64_t fences = stats().fences;
    for (int i = 0; i < 10000; i++)
        block_free(block_new(150 * MP_KIB, stream), stream);
    expect_at_most(stats().fences - fences, 10);
}

TEST_AT_EACH_AGE(a_free_on_another_stream_keeps_the_block_from_its_own)
{
    CUstream own = stream_new();
    CUstream other = stream_new();
    struct block block = block_new(MP_MIB, own);
    stream_follow(other, own);
    block_use_slowly(&block, other);
    block_free(block, other);
    for (int i = 0; i < 4; i++) {
        block_cycle(MP_MIB, own);
        block_cycle(MP_MIB, other);
    }
}

TEST(frees_on_another_stream_share_fences_and_strand_little)
{
    skip_unless(mp_cuda.stream_get_id != NULL);
    CUstream own = stream_new();
    CUstream other = stream_new();
    stream_mature(other);
    for (size_t bytes = 4 * MP_KIB; bytes <= MP_MIB; bytes *= 16) {
        uint64_t fences = stats().fences;
        for (int i = 0; i < 500; i++) {
            block_free(block_new(bytes, own), other);
            stream_finish(other);
            expect_at_most(stats().pending_bytes, mp_min(32 * bytes, 16 * MP_MIB) + 4 * MP_KIB);
        }
        expect_at_most(stats().fences - fences, 50);
    }
}

TEST(frees_on_a_stream_of_another_context_strand_nothing)
{
    skip_unless(mp_cuda.stream_get_context);
    CUcontext other = context_new(0);
    use_context(other);
    CUstream guest = stream_new();
    use_context(primary_context);
    for (int i = 0; i < 100; i++)
        block_free(block_new(4 * MP_KIB, NULL), guest);
    stream_finish(guest);
    stream_delete(guest);
    expect_trim_to_return_everything();
    context_delete(other);
}

/* Its new owner queued nothing, but the work of the one before is still to come. */
TEST_AT_EACH_AGE(an_unused_block_freed_elsewhere_keeps_its_earlier_order)
{
    set_limit(32 * MP_MIB);
    CUstream own = stream_new();
    CUstream other = stream_new();
    gatekeeper_start(30);
    struct block used = block_new(8 * MP_MIB, own);
    block_use_slowly(&used, own);
    block_free(used, own);

    block_free(block_new(8 * MP_MIB, own), other);
    block_cycle(8 * MP_MIB, other);
    block_cycle(32 * MP_MIB, other);
}

TEST_AT_EACH_AGE(a_quiet_stream_strands_nothing)
{
    set_limit(32 * MP_MIB);
    CUstream quiet = stream_new();
    CUstream active = stream_new();
    gatekeeper_start(30);
    struct block block = block_new(6 * MP_MIB, quiet);
    block_use_slowly(&block, quiet);
    block_free(block, quiet);
    block_cycle(32 * MP_MIB, active);
}

TEST_AT_EACH_AGE(a_block_outlives_its_stream)
{
    CUstream first = stream_new();
    CUstream second = stream_new();
    struct block block = block_new(3 * MP_MIB, first);
    block_use_slowly(&block, first);
    stream_follow(second, first);
    stream_delete(first);

    block_cycle(3 * MP_MIB, stream_new());
    block_check(&block, second);
    block_free(block, second);
    block_cycle(3 * MP_MIB, stream_new());
}

TEST(the_legacy_stream_has_two_names)
{
    stream_mature(NULL);
    struct block block = block_new(MP_MIB, NULL);
    block_use_slowly(&block, NULL);
    uint64_t fences = stats().fences;
    block_free(block, CU_STREAM_LEGACY);
    if (mp_cuda.stream_get_id)
        expect_equal(stats().fences, fences);
    block_cycle(MP_MIB, stream_new());
    block_cycle(MP_MIB, CU_STREAM_LEGACY);
}

static void take_everything(void *unused)
{
    (void)unused;
    block_free(block_new(64 * MP_MIB, MILLPOND_ANY_STREAM), MILLPOND_ANY_STREAM);
}

/* A lock held across the other thread's wait would keep this one from opening the gate. */
TEST_AT_EACH_AGE(a_thread_that_waits_for_memory_holds_no_lock)
{
    set_limit(64 * MP_MIB);
    CUstream slow = stream_new();
    struct block block = block_new(10 * MP_MIB, slow);
    block_use_slowly(&block, slow);
    block_free(block, slow);

    struct thread thread;
    thread_start(&thread, primary_context, take_everything, NULL);
    for (int i = 0; i < 20; i++) {
        mp_os_sleep(1000000);
        expect_equal(stats().live_blocks, 0);
        expect_sound();
    }
    gate_open();
    thread_join(&thread);
}
