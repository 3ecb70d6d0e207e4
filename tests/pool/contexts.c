/* Several contexts and devices, no context, and contexts that end. */
#include "support/suite.h"

#include <stdlib.h>
#include <unistd.h>

#define PRIMARY_IS_INACTIVE 0

static CUstream stream_in(CUcontext context)
{
    use_context(context);
    CUstream stream = stream_new();
    use_context(primary_context);
    return stream;
}

static void reset_device(void)
{
    fixture_leave_context();
    expect_cuda(cuda.primary_reset(0));
    fixture_enter_context();
}

TEST_AT_EACH_AGE(case_08_a_device_reset_leaks_nothing_and_refuses_stale_blocks)
{
    uint64_t free_bytes = device_free_bytes() + stats().held_bytes;
    struct block stale = block_new(MP_MIB, stream_new());
    block_cycle(64 * MP_MIB, NULL);
    reset_device();

    CUstream stream = stream_new();
    struct block fresh = block_new(64 * MP_MIB, stream);
    block_fill(&fresh, stream);
    if (fresh.ptr != stale.ptr)
        expect_status(millpond_free(stale.ptr, stream), MILLPOND_ERROR_INVALID_POINTER);
    block_check(&fresh, stream);
    block_cycle(MP_MIB, NULL);
    expect_equal(stats().requested_bytes, 64 * MP_MIB);
    block_free(fresh, stream);

    expect_trim_to_return_everything();
    expect_at_most(free_bytes, device_free_bytes() + (on_emulator() ? 0 : 32 * MP_MIB));
}

TEST(a_stale_free_may_be_the_first_call_after_a_reset)
{
    struct block stale = block_new(MP_MIB, NULL);
    struct block unnamed = block_new(MP_MIB, MILLPOND_ANY_STREAM);
    set_limit(64 * MP_MIB);
    reset_device();
    expect_status(millpond_free(stale.ptr, NULL), MILLPOND_ERROR_INVALID_POINTER);
    expect_status(millpond_free(unnamed.ptr, MILLPOND_ANY_STREAM), MILLPOND_ERROR_INVALID_POINTER);
    block_cycle(64 * MP_MIB, NULL);
}

TEST(case_09_a_free_works_with_another_device_current)
{
    skip_unless(mp_cuda.device_count > 1);
    CUstream stream = stream_new();
    CUstream streams[] = {stream, NULL, CU_STREAM_PER_THREAD, MILLPOND_ANY_STREAM};
    CUcontext other = context_new(1);
    for (size_t i = 0; i < COUNT(streams); i++) {
        struct block block = block_new(MP_MIB, streams[i]);
        block_use_slowly(&block, streams[i] == MILLPOND_ANY_STREAM ? stream : streams[i]);
        use_context(other);
        block_free(block, streams[i]);
        assert_ptr_equal(current_context(), other);
        use_context(primary_context);
        block_cycle(MP_MIB, stream_new());
    }
    settle();
    expect_equal(stats_of(1).held_bytes, 0);
    context_delete(other);
}

struct last_use {
    struct block block;
    CUstream stream;
};

static void free_with_no_context(void *argument)
{
    struct last_use *use = argument;
    block_free(use->block, use->stream);
    expect(!current_context(), "a free made a context current");
}

TEST_AT_EACH_AGE(case_09_a_free_works_from_a_thread_that_never_used_cuda)
{
    uint64_t contexts = on_emulator() ? emulator.live("contexts") : 0;
    CUstream stream = stream_new();
    CUstream other = stream_new();
    CUstream streams[] = {stream, NULL, MILLPOND_ANY_STREAM};
    for (size_t i = 0; i < COUNT(streams); i++) {
        struct last_use use = {block_new(MP_MIB, streams[i]), streams[i]};
        block_use_slowly(&use.block, streams[i] == MILLPOND_ANY_STREAM ? stream : streams[i]);
        thread_run(NULL, free_with_no_context, &use);
        block_cycle(MP_MIB, other);
    }
    if (on_emulator())
        expect_equal(emulator.live("contexts"), contexts);
}

static void call_everything_with_no_context(void *stream)
{
    CUstream streams[] = {stream, NULL, CU_STREAM_PER_THREAD, MILLPOND_ANY_STREAM};
    for (size_t i = 0; i < COUNT(streams); i++) {
        expect_ok(millpond_reserve(8 * MP_MIB, streams[i]));
        struct block block = block_new(40 * MP_MIB, streams[i]);
        expect_equal(stats_of(0).requested_bytes, 40 * MP_MIB);
        expect_ok(millpond_retain(block.ptr));
        block_free(block, streams[i]);
        block_free(block, streams[i]);
        expect_trim_to_return_everything();
        expect(!current_context(), "a call made a context current");
    }
}

TEST(every_call_works_with_no_context_current)
{
    thread_run(NULL, call_everything_with_no_context, stream_new());
}

TEST_ALONE(the_first_call_starts_the_primary_context_and_leaves_none_current)
{
    struct block block = block_new(MP_MIB, NULL);
    assert_null(current_context());
    fixture_begin(TEST_KIND_YOUNG);
    block_fill(&block, NULL);
    block_check(&block, NULL);
    block_free(block, NULL);
}

TEST_ALONE(calls_that_allocate_nothing_start_no_context)
{
    set_limit(MP_GIB);
    expect_equal(options_in_force().limit_bytes, MP_GIB);
    expect_equal(stats().held_bytes, 0);
    expect_ok(millpond_trim(MILLPOND_ALL_DEVICES, 0));
    expect_ok(millpond_free(NULL, NULL));
    unsigned flags = 0;
    expect_status(millpond_free(&flags, NULL), MILLPOND_ERROR_INVALID_POINTER);

    int state = 0;
    expect_cuda(mp_cuda.primary_get_state(0, &flags, &state));
    expect_equal(state, PRIMARY_IS_INACTIVE);
}

/* Before CUDA 9.2 nothing tells a stream's context, so there it has to be the current one. */
static void prepare_to_name_a_stream_of(CUcontext context)
{
    use_context(mp_cuda.stream_get_context ? primary_context : context);
}

TEST(contexts_share_the_limit_of_their_device)
{
    set_limit(64 * MP_MIB);
    CUcontext other = context_new(0);
    CUstream there = stream_in(other);
    CUstream here = stream_new();
    prepare_to_name_a_stream_of(other);
    CUcontext before = current_context();
    struct block block = block_new(48 * MP_MIB, there);
    assert_ptr_equal(current_context(), before);
    use_context(primary_context);
    expect_out_of_memory(48 * MP_MIB, here);

    use_context(other);
    block_use_slowly(&block, there);
    prepare_to_name_a_stream_of(other);
    block_free(block, there);
    use_context(primary_context);
    gatekeeper_start(30);
    block_cycle(64 * MP_MIB, here);
    expect_at_most(stats().peak_held_bytes, 64 * MP_MIB);
    settle();
    stream_delete(there);
    context_delete(other);
}

TEST(a_destroyed_context_gives_back_all_that_it_held)
{
    set_limit(64 * MP_MIB);
    for (int i = 0; i < (on_emulator() ? 20 : 2); i++) {
        CUcontext context = context_new(0);
        use_context(context);
        block_cycle(24 * MP_MIB, NULL);
        struct block left = block_new(32 * MP_MIB, NULL);
        block_fill(&left, NULL);
        settle();
        use_context(primary_context);
        context_delete(context);
    }
    block_cycle(64 * MP_MIB, NULL);
    expect_equal(stats().live_blocks, 0);
}

TEST(a_block_of_a_destroyed_context_is_refused)
{
    CUcontext context = context_new(0);
    use_context(context);
    struct block stale = block_new(MP_MIB, NULL);
    use_context(primary_context);
    context_delete(context);
    expect_status(millpond_free(stale.ptr, NULL), MILLPOND_ERROR_INVALID_POINTER);
}

TEST(an_owner_in_another_context_delays_reuse)
{
    set_limit(32 * MP_MIB);
    CUcontext other = context_new(0);
    CUstream there = stream_in(other);
    CUstream here = stream_new();
    struct block block = block_new(32 * MP_MIB, here);
    expect_ok(millpond_retain(block.ptr));
    use_context(other);
    gate_hold(there);
    prepare_to_name_a_stream_of(other);
    block_free(block, there);
    use_context(primary_context);
    block_free(block, here);

    gatekeeper_start(30);
    block_cycle(32 * MP_MIB, here);
    stream_finish(here);
    assert_false(stream_is_busy(there));
    stream_delete(there);
    context_delete(other);
}

TEST(a_block_is_on_the_device_of_its_stream)
{
    skip_unless(mp_cuda.device_count > 1);
    millpond_options options = {.size = sizeof options, .limit_bytes = 8 * MP_MIB};
    expect_ok(millpond_set_options(0, &options));
    CUcontext other = context_new(1);
    CUstream there = stream_in(other);
    struct block small = block_new(1000, NULL);
    struct block large = block_new(64 * MP_MIB, there);
    expect_equal(stats_of(0).requested_bytes, 1000);
    expect_equal(stats_of(1).requested_bytes, 64 * MP_MIB);
    expect_equal(stats().held_bytes, stats_of(0).held_bytes + stats_of(1).held_bytes);

    block_free(small, NULL);
    block_free(large, there);
    expect_ok(millpond_trim(1, 0));
    expect_equal(stats_of(1).held_bytes, 0);
    expect_at_most(SMALLEST_PAGE, stats_of(0).held_bytes);
    stream_delete(there);
    context_delete(other);
}

static CUcontext peer_new(void)
{
    int is_peer = 0;
    if (mp_cuda.device_count > 1)
        expect_cuda(mp_cuda.device_can_access_peer(&is_peer, 1, 0));
    skip_unless(is_peer);
    CUcontext peer = context_new(1);
    use_context(peer);
    expect_cuda(cuda.context_enable_peer(primary_context, 0));
    use_context(primary_context);
    return peer;
}

TEST_AT_EACH_AGE(a_peer_uses_a_block_and_frees_it_on_its_own_stream)
{
    CUcontext peer = peer_new();
    set_limit(64 * MP_MIB);
    CUstream there = stream_in(peer);
    CUstream here = stream_new();
    struct block block = block_new(64 * MP_MIB, here);
    block_fill(&block, here);
    stream_follow(there, here);

    use_context(peer);
    block_check(&block, there);
    block_use_slowly(&block, there);
    use_context(primary_context);
    block_free(block, there);
    gatekeeper_start(30);
    block_cycle(64 * MP_MIB, here);
    settle();
    stream_delete(there);
    context_delete(peer);
}

TEST(a_fence_outlives_the_context_that_it_was_made_in)
{
    skip_unless(on_emulator());
    set_limit(32 * MP_MIB);
    CUcontext other = context_new(mp_cuda.device_count - 1);
    CUstream there = stream_in(other);
    struct block block = block_new(32 * MP_MIB, NULL);
    prepare_to_name_a_stream_of(other);
    block_free(block, there);
    use_context(primary_context);
    stream_delete(there);
    context_delete(other);
    block_cycle(32 * MP_MIB, stream_new());
}

static void write_from_a_peer(const void *unused)
{
    (void)unused;
    fixture_begin(TEST_KIND_YOUNG);
    CUcontext peer = peer_new();
    millpond_options options = {.size = sizeof options,
                                .limit_bytes = 0,
                                .shareable = MILLPOND_OFF,
                                .peer_access = MILLPOND_OFF};
    expect_ok(millpond_set_options(0, &options));
    struct block block = block_new(MP_MIB, NULL);
    use_context(peer);
    CUresult result = mp_cuda.memset_8(address_of(block.ptr), 1, block.bytes, NULL);
    expect(result != CUDA_SUCCESS || emulator.violations() > 0, "a peer could write the block");
    _exit(EXIT_SUCCESS);
}

/* In a child, since the emulator never forgets the violation. */
TEST_ALONE(pages_are_private_without_peer_access)
{
    use_profile("multi");
    child_expect_success(child_start(write_from_a_peer, NULL));
}
