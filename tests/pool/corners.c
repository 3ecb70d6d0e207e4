/* Rare meetings of captures, contexts, dead streams and a nearly full device. */
#include "support/suite.h"

static CUstream stream_in(CUcontext context)
{
    use_context(context);
    CUstream stream = stream_new();
    use_context(primary_context);
    return stream;
}

/* Gives the pool every chance to hand out a block that work behind the gate still uses. */
static void expect_not_reused(struct block busy, CUstream stream)
{
    for (int i = 0; i < 20; i++) {
        mp_os_sleep(1000000);
        struct block block = block_new(busy.bytes, stream);
        expect(!blocks_overlap(block, busy), "a block was reused under queued work");
        block_free(block, stream);
        stats();
    }
}

TEST(a_free_in_a_capture_covers_what_its_stream_queued_before_the_capture)
{
    skip_unless(can_launch_graphs());
    CUstream home = stream_new();
    CUstream captured = stream_new();
    struct block block = block_new(8 * MP_MIB, home);
    stream_follow(captured, home);
    block_use_slowly(&block, captured);

    CUgraph graph = NULL;
    capture_begin(captured, CU_STREAM_CAPTURE_MODE_RELAXED);
    block_free(block, captured);
    expect_cuda(cuda.end_capture(captured, &graph));
    expect_cuda(cuda.graph_destroy(graph));
    expect_not_reused(block, home);
}

TEST(a_free_on_an_invalidated_stream_of_another_context_covers_its_work)
{
    skip_unless(on_emulator() && can_capture() && pages_can_move());
    CUcontext other = context_new(0);
    CUstream guest = stream_in(other);
    struct block block = block_new(16 * MP_MIB, MILLPOND_ANY_STREAM);
    gate_hold(guest);
    block_fill(&block, guest);

    CUgraph graph = NULL;
    capture_begin(guest, CU_STREAM_CAPTURE_MODE_RELAXED);
    assert_int_not_equal(cuda.stream_query(guest), CUDA_SUCCESS);
    millpond_status status = millpond_free(block.ptr, guest);
    expect_equal(cuda.end_capture(guest, &graph), CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
    if (status != MILLPOND_OK)
        block_free(block, guest);
    expect_not_reused(block, stream_new());

    settle();
    stream_finish(guest);
    stream_delete(guest);
    context_delete(other);
}

TEST(a_trim_spares_a_capture_that_has_forked_into_another_context)
{
    skip_unless(on_emulator() && can_capture());
    CUcontext other = context_new(0);
    CUstream origin = stream_new();
    CUstream branch = stream_in(other);
    use_context(other);
    block_free(block_new(MP_MIB, MILLPOND_ANY_STREAM), MILLPOND_ANY_STREAM);
    use_context(primary_context);

    capture_begin(origin, CU_STREAM_CAPTURE_MODE_RELAXED);
    block_free(block_new(MP_MIB, origin), origin);
    stream_follow(branch, origin);
    expect_ok(millpond_trim(0, 0));
    use_context(other);
    stream_follow(origin, branch);
    use_context(primary_context);
    struct graph graph = capture_end(origin);

    graph_delete(&graph);
    stream_delete(branch);
    context_delete(other);
}

TEST(idle_pages_of_another_context_are_taken_without_a_wait)
{
    skip_unless(on_emulator() && pages_can_move());
    set_limit(64 * MP_MIB);
    CUcontext other = context_new(0);
    CUstream quiet = stream_in(other);
    block_free(block_new(48 * MP_MIB, quiet), quiet);
    stream_finish(quiet);

    CUstream stream = stream_new();
    uint64_t waits = emulator.calls("cuCtxSynchronize");
    block_free(block_new(48 * MP_MIB, stream), stream);
    expect_equal(emulator.calls("cuCtxSynchronize"), waits);
    stream_delete(quiet);
    context_delete(other);
}

/* Leaves the device just enough for each size in turn. */
static void use_the_last_of_an_integrated_device(const char *profile)
{
    use_profile(profile);
    fixture_begin(TEST_KIND_YOUNG);
    CUstream stream = stream_new();
    struct block kept = block_new(1024 * MP_MIB, stream);
    for (size_t bytes = SMALLEST_PAGE; bytes <= 64 * MP_MIB; bytes += SMALLEST_PAGE) {
        expect_ok(millpond_trim(0, 0));
        CUdeviceptr elsewhere = 0;
        expect_cuda(mp_cuda.mem_alloc(&elsewhere, device_free_bytes() - bytes));
        block_free(block_new(bytes, stream), stream);
        expect_cuda(mp_cuda.mem_free(elsewhere));
    }
    block_free(kept, stream);
}

TEST_ALONE(the_last_slab_of_an_integrated_device_can_be_had)
{
    use_the_last_of_an_integrated_device("tegra");
}

TEST_ALONE(the_last_pages_of_an_integrated_device_can_be_had)
{
    use_the_last_of_an_integrated_device("orin");
}

TEST(dead_streams_do_not_make_every_later_free_fence)
{
    skip_unless(mp_cuda.stream_get_id != NULL);
    for (int i = 0; i < 24; i++) {
        CUstream stream = stream_new();
        stream_mature(stream);
        block_free(block_new(15 * MP_MIB, stream), stream);
        stream_finish(stream);
        stream_delete(stream);
    }
    CUstream stream = stream_new();
    uint64_t fences = stats().fences;
    for (int i = 0; i < 10000; i++)
        block_free(block_new(150 * MP_KIB, stream), stream);
    expect_at_most(stats().fences - fences, 2000);
}

TEST(blocks_that_outlive_their_stream_are_reused)
{
    skip_unless(pages_can_move());
    struct block results[64];
    CUstream loader = stream_new();
    CUstream user = stream_new();
    stream_mature(loader);
    for (size_t i = 0; i < COUNT(results); i++) {
        block_free(block_new(8 * MP_MIB, loader), loader);
        results[i] = block_new(8 * MP_MIB, loader);
    }
    stream_finish(loader);
    stream_delete(loader);
    for (size_t i = 0; i < COUNT(results); i++)
        block_free(results[i], user);
    stream_finish(user);
    size_t bytes = COUNT(results) * 8 * MP_MIB;
    block_free(block_new(bytes, user), user);
    expect_at_most(stats().held_bytes, bytes + bytes / 2);
}
