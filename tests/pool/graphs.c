/* Captures stay valid, and graphs own their memory. */
#include "support/suite.h"

static const CUstreamCaptureMode modes[] = {CU_STREAM_CAPTURE_MODE_GLOBAL,
                                            CU_STREAM_CAPTURE_MODE_THREAD_LOCAL,
                                            CU_STREAM_CAPTURE_MODE_RELAXED};

static struct block write_a_temporary(size_t bytes, CUstream stream)
{
    struct block block = block_new(bytes, stream);
    block_fill(&block, stream);
    block_free(block, stream);
    return block;
}

/* Begins a capture that the library knows of. */
static struct block begin_with_a_temporary(CUstream stream, CUstreamCaptureMode mode)
{
    capture_begin(stream, mode);
    return write_a_temporary(MP_MIB, stream);
}

static void end_launch_and_delete(CUstream stream)
{
    struct graph graph = capture_end(stream);
    if (can_launch_graphs())
        graph_launch(&graph, stream);
    stream_finish(stream);
    graph_delete(&graph);
}

/* Grows, fences and looks at fences, each of which takes the driver. */
static void work_the_pool(void *stream)
{
    for (size_t bytes = MP_KIB; bytes <= 128 * MP_MIB; bytes *= 2)
        write_a_temporary(bytes, stream);
}

TEST_AT_EACH_AGE(case_10_a_capture_survives_calls_on_it_and_around_it)
{
    skip_unless(can_capture());
    CUstream captured = stream_new();
    CUstream other = stream_new();
    CUstream third = stream_new();
    for (size_t i = 0; i < COUNT(modes); i++) {
        struct block earlier = block_new(MP_MIB, captured);
        capture_begin(captured, modes[i]);
        block_fill(&earlier, captured);
        block_free(earlier, captured);
        work_the_pool(other);
        thread_run(primary_context, work_the_pool, third);
        write_a_temporary(40 * MP_MIB, captured);
        end_launch_and_delete(captured);
        expect_ok(millpond_trim(0, 0));
    }
}

TEST_AT_EACH_AGE(case_10_growth_spares_a_capture_that_never_called)
{
    skip_unless(can_capture());
    CUstream captured = stream_new();
    CUstream other = stream_new();
    CUstream third = stream_new();
    for (size_t i = 0; i < COUNT(modes); i++) {
        struct block block = block_new(MP_MIB, captured);
        capture_begin(captured, modes[i]);
        block_fill(&block, captured);
        work_the_pool(other);
        thread_run(primary_context, work_the_pool, third);
        end_launch_and_delete(captured);
        block_free(block, captured);
        expect_ok(millpond_trim(0, 0));
    }
}

/* Takes every address that the limit allows, and expects none of them to be the graph's. */
static void expect_kept_from_others(struct block kept, CUstream stream)
{
    struct block blocks[64];
    size_t count = 0;
    for (; count < COUNT(blocks); count++) {
        blocks[count].bytes = 4 * MP_MIB;
        if (millpond_malloc(&blocks[count].ptr, blocks[count].bytes, stream) != MILLPOND_OK)
            break;
        expect(!blocks_overlap(blocks[count], kept), "a graph's memory was handed out");
        block_fill(&blocks[count], stream);
    }
    expect(count < COUNT(blocks), "the limit did not hold");
    while (count--) {
        block_check(&blocks[count], stream);
        block_free(blocks[count], stream);
    }
}

TEST_AT_EACH_AGE(case_11_a_graph_keeps_its_addresses_until_it_is_destroyed)
{
    skip_unless(can_launch_graphs());
    set_limit(64 * MP_MIB);
    CUstream stream = stream_new();
    CUstream launcher = stream_new();
    capture_begin(stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
    struct block temporary = write_a_temporary(40 * MP_MIB, stream);
    struct graph graph = capture_end(stream);
    expect_at_most(40 * MP_MIB, stats().pending_bytes);

    for (int i = 0; i < 100; i++) {
        graph_launch(&graph, launcher);
        if (i % 10 == 0) {
            expect_kept_from_others(temporary, stream);
            expect_ok(millpond_trim(0, 0));
        }
    }
    block_check(&temporary, launcher);
    settle();
    graph_delete(&graph);
    expect_trim_to_return_everything();
    block_cycle(64 * MP_MIB, stream);
}

TEST(an_executable_and_its_last_launch_keep_the_memory)
{
    skip_unless(can_launch_graphs());
    set_limit(64 * MP_MIB);
    CUstream stream = stream_new();
    CUstream other = stream_new();
    capture_begin(stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
    struct block temporary = write_a_temporary(40 * MP_MIB, stream);
    struct graph graph = capture_end(stream);
    expect_cuda(cuda.graph_destroy(graph.graph));
    graph.graph = NULL;
    expect_kept_from_others(temporary, other);

    gatekeeper_start(50);
    gate_hold(stream);
    graph_launch(&graph, stream);
    graph_delete(&graph);
    set_limit(0);
    block_cycle(40 * MP_MIB, other);
}

TEST(a_destroyed_graph_returns_its_memory_without_a_trim)
{
    skip_unless(can_launch_graphs());
    set_limit(64 * MP_MIB);
    CUstream stream = stream_new();
    capture_begin(stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
    write_a_temporary(40 * MP_MIB, stream);
    end_launch_and_delete(stream);

    void *ptr = NULL;
    for (int i = 0; i < 2000 && millpond_malloc(&ptr, 64 * MP_MIB, stream) != MILLPOND_OK; i++)
        mp_os_sleep(1000000);
    expect(ptr, "%s", millpond_last_error());
    expect_ok(millpond_free(ptr, stream));
}

TEST(a_block_from_a_capture_needs_both_its_free_and_the_end_of_its_graph)
{
    skip_unless(can_launch_graphs());
    set_limit(64 * MP_MIB);
    CUstream stream = stream_new();
    capture_begin(stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
    struct block freed_first = block_new(16 * MP_MIB, stream);
    struct block freed_last = block_new(16 * MP_MIB, stream);
    block_fill(&freed_first, stream);
    block_fill(&freed_last, stream);
    struct graph graph = capture_end(stream);

    block_free(freed_first, stream);
    expect_kept_from_others(freed_first, stream);
    graph_launch(&graph, stream);
    stream_finish(stream);
    graph_delete(&graph);
    expect_kept_from_others(freed_last, stream);
    block_check(&freed_last, stream);
    block_use_slowly(&freed_last, stream);
    block_free(freed_last, stream);
    gatekeeper_start(20);
    block_cycle(16 * MP_MIB, stream_new());
}

TEST_AT_EACH_AGE(a_block_freed_in_a_capture_stays_with_the_graph)
{
    skip_unless(can_capture());
    set_limit(64 * MP_MIB);
    CUstream stream = stream_new();
    struct block block = block_new(16 * MP_MIB, stream);
    expect_ok(millpond_retain(block.ptr));
    capture_begin(stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
    block_fill(&block, stream);
    block_free(block, stream);
    struct graph graph = capture_end(stream);
    block_free(block, stream);
    expect_status(millpond_free(block.ptr, stream), MILLPOND_ERROR_INVALID_POINTER);
    expect_kept_from_others(block, stream);
    graph_delete(&graph);
}

TEST_AT_EACH_AGE(a_capture_takes_nothing_that_earlier_work_still_uses)
{
    skip_unless(can_launch_graphs());
    CUstream stream = stream_new();
    CUstream launcher = stream_new();
    struct block busy = block_new(MP_MIB, stream);
    block_use_slowly(&busy, stream);
    block_free(busy, stream);

    struct block temporary = begin_with_a_temporary(stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
    expect(!blocks_overlap(busy, temporary), "a graph got memory that is still in use");
    gatekeeper_start(30);
    struct graph graph = capture_end(stream);
    graph_launch(&graph, launcher);
    block_check(&temporary, launcher);
    settle();
    graph_delete(&graph);
}

TEST(a_capture_reuses_what_it_freed)
{
    skip_unless(can_capture());
    CUstream stream = stream_new();
    capture_begin(stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
    for (int i = 0; i < 50; i++)
        write_a_temporary(8 * MP_MIB, stream);
    end_launch_and_delete(stream);
    expect_at_most(stats().peak_held_bytes, 8 * MP_MIB + LARGEST_PAGE);
}

TEST(branches_of_a_capture_share_no_memory)
{
    skip_unless(can_capture());
    CUstream origin = stream_new();
    CUstream branch = stream_new();
    capture_begin(origin, CU_STREAM_CAPTURE_MODE_GLOBAL);
    struct block handed_over = block_new(MP_MIB, origin);
    stream_follow(branch, origin);
    block_fill(&handed_over, branch);
    block_free(handed_over, branch);

    struct block left = write_a_temporary(MP_MIB, origin);
    struct block right = write_a_temporary(MP_MIB, branch);
    expect(!blocks_overlap(left, right) && !blocks_overlap(left, handed_over),
           "two branches that may run at once got the same memory");
    stream_follow(origin, branch);
    end_launch_and_delete(origin);
}

TEST(two_captures_share_no_memory)
{
    skip_unless(can_capture());
    CUstream streams[] = {stream_new(), stream_new()};
    struct block first = begin_with_a_temporary(streams[0], CU_STREAM_CAPTURE_MODE_RELAXED);
    struct block second = begin_with_a_temporary(streams[1], CU_STREAM_CAPTURE_MODE_RELAXED);
    struct graph graph = capture_end(streams[0]);
    expect_ok(millpond_trim(0, 0));
    struct block third = begin_with_a_temporary(streams[0], CU_STREAM_CAPTURE_MODE_RELAXED);
    assert_false(blocks_overlap(first, second) || blocks_overlap(first, third) ||
                 blocks_overlap(second, third));
    end_launch_and_delete(streams[1]);
    end_launch_and_delete(streams[0]);
    graph_delete(&graph);
}

TEST(the_per_thread_stream_can_be_captured)
{
    skip_unless(can_capture());
    struct block temporary =
        begin_with_a_temporary(CU_STREAM_PER_THREAD, CU_STREAM_CAPTURE_MODE_GLOBAL);
    struct graph graph = capture_end(CU_STREAM_PER_THREAD);
    assert_false(blocks_overlap(temporary, block_cycle(MP_MIB, CU_STREAM_PER_THREAD)));
    graph_delete(&graph);
}

TEST(a_free_on_the_legacy_stream_spares_a_blocking_capture)
{
    skip_unless(can_capture());
    CUstream captured = stream_new_blocking();
    CUstream other = stream_new();
    for (size_t i = 0; i < COUNT(modes); i++) {
        struct block block = block_new(40 * MP_MIB, NULL);
        block_use_slowly(&block, NULL);
        capture_begin(captured, modes[i]);
        block_free(block, NULL);
        write_a_temporary(40 * MP_MIB, other);
        write_a_temporary(40 * MP_MIB, captured);
        gate_open();
        end_launch_and_delete(captured);
    }
}

/* Each of these would make a context-wide call if it could. */
static void tempt_the_pool(void *stream)
{
    for (int i = 0; i < 40; i++)
        block_free(block_new(16 * MP_MIB, MILLPOND_ANY_STREAM), MILLPOND_ANY_STREAM);
    write_a_temporary(MP_MIB, stream);
    expect_ok(millpond_trim(0, 0));

    struct block kept = block_new(MP_KIB, stream);
    size_t limit = stats().held_bytes;
    set_limit(limit);
    expect_out_of_memory(limit, stream);
    set_limit(0);
    block_free(kept, stream);
}

TEST_AT_EACH_AGE(context_wide_calls_are_held_back_during_a_capture)
{
    skip_unless(can_capture());
    CUstream captured = stream_new();
    CUstream other = stream_new();
    for (size_t i = 0; i < COUNT(modes); i++) {
        begin_with_a_temporary(captured, modes[i]);
        tempt_the_pool(other);
        thread_run(primary_context, tempt_the_pool, other);
        end_launch_and_delete(captured);
        expect_ok(millpond_trim(0, 0));
        expect_at_most(stats().held_bytes, COUNT(modes) * 2 * LARGEST_PAGE);
    }
}

TEST(running_out_inside_a_capture_leaves_it_valid)
{
    skip_unless(can_capture());
    set_limit(32 * MP_MIB);
    CUstream captured = stream_new();
    CUstream quiet = stream_new();
    struct block kept = block_new(16 * MP_MIB, quiet);
    stream_mature(quiet);
    capture_begin(captured, CU_STREAM_CAPTURE_MODE_GLOBAL);
    expect_out_of_memory(24 * MP_MIB, captured);
    write_a_temporary(MP_MIB, captured);
    end_launch_and_delete(captured);
    block_free(kept, quiet);
}

TEST(an_invalidated_capture_loses_no_memory)
{
    skip_unless(can_capture());
    CUstream stream = stream_new();
    begin_with_a_temporary(stream, CU_STREAM_CAPTURE_MODE_RELAXED);
    struct block kept = block_new(MP_MIB, stream);
    assert_int_not_equal(cuda.stream_query(stream), CUDA_SUCCESS);

    /* The library may serve such a stream or refuse it, but its accounts must agree. */
    void *ptr = NULL;
    millpond_status status = millpond_malloc(&ptr, MP_MIB, stream);
    expect_equal(stats().live_blocks, status == MILLPOND_OK ? 2 : 1);
    CUgraph graph = NULL;
    expect_equal(cuda.end_capture(stream, &graph), CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
    expect_ok(millpond_free(ptr, stream));
    block_free(kept, stream);
    block_cycle(MP_MIB, stream);
}

TEST(the_capture_mode_of_the_caller_is_left_alone)
{
    skip_unless(can_capture());
    CUstream stream = stream_new();
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_THREAD_LOCAL;
    expect_cuda(mp_cuda.exchange_capture_mode(&mode));
    work_the_pool(stream);
    tempt_the_pool(stream);
    expect_cuda(mp_cuda.exchange_capture_mode(&mode));
    expect_equal(mode, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL);
}
