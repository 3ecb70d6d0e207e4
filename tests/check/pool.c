/* With MILLPOND_CHECK set, the pool keeps its promises and a correct program has no findings. */
#include "check/findings.h"
#include "support/suite.h"

#define WORKERS 4
#define STEPS 400

static _Atomic uint64_t findings;

static void count_findings(void)
{
    expect_ok(millpond_trim(0, 0));
    expect(mp_is_checking(), "set MILLPOND_CHECK=1");
    mp_findings_count_in(&findings);
    atomic_store(&findings, 0);
}

static void expect_no_findings(void)
{
    settle();
    expect_cuda(mp_cuda.context_synchronize());
    expect_ok(millpond_trim(0, 0));
    expect_equal(atomic_load(&findings), 0);
}

TEST(guards_count_as_padding_and_the_quarantine_as_pending)
{
    count_findings();
    struct block block = block_new(1000, NULL);
    expect_equal(stats().requested_bytes, 1000);
    expect_equal(stats().padding_bytes, 24 + 2 * MP_GUARD_BYTES);
    block_free(block, NULL);
    expect_equal(stats().live_blocks + stats().requested_bytes + stats().padding_bytes, 0);
    expect_equal(stats().pending_bytes, 1024 + 2 * MP_GUARD_BYTES);
    expect_no_findings();
}

TEST(new_memory_reads_as_not_a_number)
{
    double *value = pinned_new(sizeof *value);
    struct block block = block_new(sizeof *value, NULL);
    expect_cuda(mp_cuda.copy_to_host(value, address_of(block.ptr), sizeof *value, NULL));
    stream_finish(NULL);
    expect(__builtin_isnan(*value), "it is %g", *value);
    block_free(block, NULL);
}

TEST(misuse_is_refused_in_the_programs_own_addresses)
{
    struct block block = block_new(1000, NULL);
    char *start = block.ptr;
    expect_status(millpond_free(start + 8, NULL), MILLPOND_ERROR_INVALID_POINTER);
    expect_error_to_say("points 8 bytes inside");
    expect_status(millpond_free(start - MP_GUARD_BYTES, NULL), MILLPOND_ERROR_INVALID_POINTER);
    expect_status(millpond_host_free(start, NULL), MILLPOND_ERROR_INVALID_POINTER);
    expect_error_to_say("device memory");
    expect_status(millpond_retain(&block), MILLPOND_ERROR_INVALID_POINTER);
    expect_out_of_memory(SIZE_MAX, NULL);

    void *base = NULL;
    size_t offset = 0;
    expect_ok(millpond_locate(start, &base, &offset));
    expect_equal((char *)base + offset, start);
    block_free(block, NULL);
    expect_status(millpond_retain(start), MILLPOND_ERROR_INVALID_POINTER);
    expect_error_to_say("already freed");
}

TEST(the_poison_waits_for_every_owner)
{
    count_findings();
    CUstream slow = stream_new();
    CUstream quick = stream_new();
    struct block block = block_new(MP_MIB, slow);
    expect_ok(millpond_retain(block.ptr));
    block_use_slowly(&block, slow);
    block_free(block, slow);
    block_free(block, quick);
    expect_no_findings();
}

TEST(a_block_may_be_freed_in_another_context)
{
    count_findings();
    CUcontext other = context_new(0);
    struct block block = block_new(MP_MIB, NULL);
    void *host = NULL;
    expect_ok(millpond_host_malloc(&host, 100, MILLPOND_HOST_READ_WRITE));
    use_context(other);
    CUstream stream = stream_new();
    block_free(block, stream);
    expect_ok(millpond_host_free(host, NULL));
    struct block lost = block_new(MP_MIB, stream);
    stream_delete(stream);
    use_context(primary_context);
    context_delete(other);
    expect_status(millpond_free(lost.ptr, NULL), MILLPOND_ERROR_INVALID_POINTER);
    expect_no_findings();
}

TEST(a_graph_may_use_its_blocks_after_their_free)
{
    skip_unless(can_launch_graphs());
    count_findings();
    CUstream stream = stream_new();
    struct block outer = block_new(MP_MIB, stream);
    capture_begin(stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
    struct block inner = block_new(MP_MIB, stream);
    block_fill(&inner, stream);
    block_fill(&outer, stream);
    block_free(outer, stream);
    block_free(block_new(100, MILLPOND_ANY_STREAM), MILLPOND_ANY_STREAM);
    struct graph graph = capture_end(stream);
    block_free(inner, stream);
    graph_launch(&graph, stream);
    block_cycle(MP_MIB, stream_new());
    graph_delete(&graph);
    expect_no_findings();
}

static void churn(void *seed)
{
    CUstream streams[] = {stream_new(), stream_new()};
    for (int i = 0; i < STEPS; i++) {
        CUstream home = streams[random_below(seed, 2)];
        CUstream away = streams[random_below(seed, 2)];
        bool has_no_stream = random_below(seed, 8) == 0;
        struct block block =
            block_new(random_size(seed, 21), has_no_stream ? MILLPOND_ANY_STREAM : home);
        block_fill(&block, home);
        stream_follow(away, home);
        block_check(&block, away);
        block_free(block, has_no_stream ? MILLPOND_ANY_STREAM : away);
    }
}

static void cycle_large_blocks(void *stream)
{
    for (int i = 0; i < STEPS; i++)
        block_free(block_new(4 * MP_MIB - 2 * MP_KIB, *(CUstream *)stream), *(CUstream *)stream);
}

TEST(threads_that_run_out_together_wait_for_each_others_flush)
{
    set_limit(64 * MP_MIB);
    CUstream streams[WORKERS] = {stream_new(), stream_new(), stream_new(), stream_new()};
    threads_run(cycle_large_blocks, streams);
}

TEST(threads_under_a_limit_have_no_findings)
{
    count_findings();
    uint64_t seeds[WORKERS] = {1, 2, 3, 4};
    threads_run(churn, seeds);
    set_limit(64 * MP_MIB);
    threads_run(churn, seeds);
    expect_no_findings();
}
