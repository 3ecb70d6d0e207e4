#include "torch_hooks/hooks.h"
#include "catching.h"
#include "support/suite.h"

#include <string.h>

static struct block tensor_new(size_t bytes, CUstream stream)
{
    return (struct block){mp_torch_malloc(bytes, 0, stream), bytes, 0};
}

static void tensor_free(struct block tensor, CUstream stream)
{
    mp_torch_free(tensor.ptr, tensor.bytes, 0, stream);
}

static struct mp_torch_stats torch_stats(void)
{
    struct mp_torch_stats result;
    mp_torch_get_stats(0, &result);
    return result;
}

static void expect_thrown(size_t bytes, int device, const char *words)
{
    const char *thrown = thrown_by_malloc(bytes, device);
    expect(strncmp(thrown, words, strlen(words)) == 0, "thrown: %s", thrown);
}

/* PyTorch asks for the stream's work until the free, and not only until the record. */
TEST_AT_EACH_AGE(a_tensor_is_reused_after_all_work_on_its_recorded_streams)
{
    set_limit(32 * MP_MIB);
    CUstream home = stream_new();
    CUstream others[] = {stream_new(), stream_new()};
    for (size_t slow = 0; slow < COUNT(others); slow++) {
        struct block tensor = tensor_new(32 * MP_MIB, home);
        block_fill(&tensor, home);
        gate_hold(others[slow]);
        gatekeeper_start(20);
        for (size_t i = 0; i < COUNT(others); i++) {
            mp_torch_record_stream(tensor.ptr, others[i]);
            mp_torch_record_stream(tensor.ptr, others[i]);
            stream_follow(others[i], home);
            block_check(&tensor, others[i]);
        }
        tensor_free(tensor, home);
        block_cycle(32 * MP_MIB, home);
        settle();
    }
}

TEST(empty_tensors_and_borrowed_memory_are_left_alone)
{
    CUstream stream = stream_new();
    struct block borrowed = block_new(1000, NULL);
    millpond_stats before = stats();
    struct block empty = tensor_new(0, stream);
    assert_null(empty.ptr);
    mp_torch_record_stream(empty.ptr, stream);
    mp_torch_record_stream(borrowed.ptr, stream);
    tensor_free(empty, stream);
    expect_unchanged(before);
    block_free(borrowed, NULL);
}

TEST(the_accounts_count_tensors_and_keep_peaks_until_reset)
{
    mp_torch_reset_peaks(0);
    mp_torch_reset_sums(0);
    struct block foreign = block_new(1000, NULL);
    struct block kept = tensor_new(1000, NULL);
    tensor_free(tensor_new(100 * MP_MIB, NULL), NULL);
    mp_torch_empty_cache();

    struct mp_torch_stats seen = torch_stats();
    expect_equal(seen.blocks.current, 1);
    expect_equal(seen.requested_bytes.current, 1000);
    expect_equal(seen.allocated_bytes.current, 1024);
    expect_equal(seen.allocated_bytes.peak, 100 * MP_MIB + 1024);
    expect_equal(seen.allocated_bytes.freed, 100 * MP_MIB);
    expect_equal(seen.reserved_bytes.current, stats().held_bytes);
    expect_order(seen.reserved_bytes.current, "<", 100 * MP_MIB);
    expect_order(100 * MP_MIB, "<", seen.reserved_bytes.peak);

    mp_torch_reset_peaks(0);
    expect_equal(torch_stats().allocated_bytes.peak, 1024);
    expect_equal(torch_stats().reserved_bytes.peak, stats().held_bytes);
    tensor_free(kept, NULL);
    block_free(foreign, NULL);
}

TEST(running_out_throws_pytorchs_error_once_it_is_known)
{
    retire_process();
    set_limit(4 * MP_MIB);
    mp_torch_reset_sums(0);
    expect_thrown(5 * MP_MIB, 0, "runtime error: CUDA out of memory. Millpond: ");
    share_error_type();
    expect_thrown(5 * MP_MIB, 0, "out of memory: CUDA out of memory. Millpond: ");
    expect_thrown(4 * MP_MIB, 0, "nothing");
    expect_thrown(1, 99, "runtime error: Millpond: cannot use device 99");
    expect_equal(torch_stats().failures, 2);
}

TEST(a_tensor_is_on_the_device_named_whatever_is_current)
{
    skip_unless(mp_cuda.device_count > 1);
    void *ptr = mp_torch_malloc(1000, 1, NULL);
    assert_ptr_equal(current_context(), primary_context);
    expect_equal(stats_of(1).live_blocks, 1);
    expect_equal(stats_of(0).live_blocks, 0);
    mp_torch_free(ptr, 1000, 1, NULL);
}
