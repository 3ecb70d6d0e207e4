/* The per-thread default stream, in a file that is built as a program that chose it would be. */
#define CUDA_API_PER_THREAD_DEFAULT_STREAM 1

#include "support/suite.h"

static struct block allocate_on_stream_zero(void)
{
    struct block block = {.bytes = MP_MIB};
    expect_ok(millpond_malloc(&block.ptr, block.bytes, NULL));
    return block;
}

static struct block allocate_rows_on_stream_zero(void)
{
    struct block block = {.bytes = MP_MIB};
    size_t pitch = 0;
    expect_ok(millpond_malloc_pitch(&block.ptr, &pitch, MP_KIB, MP_KIB, NULL));
    return block;
}

static void leave_slow_work(void *unused)
{
    (void)unused;
    stream_mature(CU_STREAM_PER_THREAD);
    struct block block = allocate_on_stream_zero();
    block_use_slowly(&block, CU_STREAM_PER_THREAD);
    block_free(block, NULL);
}

static void write_new_blocks(void *unused)
{
    (void)unused;
    struct block blocks[] = {allocate_on_stream_zero(), allocate_rows_on_stream_zero()};
    for (size_t i = 0; i < COUNT(blocks); i++) {
        block_fill(&blocks[i], CU_STREAM_PER_THREAD);
        block_check(&blocks[i], CU_STREAM_PER_THREAD);
        block_free(blocks[i], NULL);
    }
}

TEST(each_thread_has_its_own_per_thread_stream)
{
    leave_slow_work(NULL);
    gatekeeper_start(50);
    thread_run(primary_context, write_new_blocks, NULL);
    expect_equal(stats().live_blocks, 0);
}

/* Had any of the calls meant the legacy stream, a free would be on another stream and fence. */
TEST(the_header_maps_stream_zero_to_the_per_thread_stream)
{
    skip_unless(mp_cuda.stream_get_id != NULL);
    stream_mature(CU_STREAM_PER_THREAD);
    uint64_t fences = stats().fences;
    block_free(allocate_on_stream_zero(), CU_STREAM_PER_THREAD);
    block_free(allocate_rows_on_stream_zero(), CU_STREAM_PER_THREAD);
    block_free(block_new(MP_MIB, CU_STREAM_PER_THREAD), NULL);
    expect_equal(stats().fences, fences);
}

TEST(the_header_leaves_other_streams_alone)
{
    CUstream stream = stream_new();
    stream_mature(CU_STREAM_PER_THREAD);
    struct block block = block_new(MP_MIB, stream);
    block_use_slowly(&block, stream);
    block_free(block, stream);
    write_new_blocks(NULL);
}

TEST(threads_that_end_strand_nothing)
{
    set_limit(32 * MP_MIB);
    gatekeeper_start(1);
    for (int i = 0; i < 48; i++)
        thread_run(primary_context, leave_slow_work, NULL);
    block_cycle(32 * MP_MIB, CU_STREAM_PER_THREAD);
}
