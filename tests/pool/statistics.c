/* The peak, and the accounts of a pool that cannot be brought up to date. */
#include "support/suite.h"

TEST(the_peak_outlasts_the_memory_until_a_trim)
{
    CUstream stream = stream_new();
    block_cycle(64 * MP_MIB, stream);
    uint64_t most_held = stats().held_bytes;
    set_limit(SMALLEST_PAGE);
    expect_at_most(stats().held_bytes, SMALLEST_PAGE);
    expect_equal(stats().peak_held_bytes, most_held);
    expect_ok(millpond_trim(0, 0));
    expect_equal(stats().peak_held_bytes, 0);
}

/* Alone, so that no earlier test's frees fill the batch. */
TEST_ALONE(an_any_stream_free_counts_even_if_the_context_cannot_be_entered)
{
    skip_unless(on_emulator());
    fixture_begin(TEST_KIND_YOUNG);
    struct block kept = block_new(1000, MILLPOND_ANY_STREAM);
    block_free(block_new(3000, MILLPOND_ANY_STREAM), MILLPOND_ANY_STREAM);
    emulator.fail_call("cuCtxGetCurrent", 1, CUDA_ERROR_UNKNOWN, true);
    millpond_stats after = stats();
    emulator.fail_call(NULL, 0, CUDA_SUCCESS, false);

    expect_equal(after.live_blocks, 1);
    expect_equal(after.requested_bytes, 1000);
    expect_equal(after.padding_bytes, 24);
    expect_equal(after.pending_bytes, 3072);
    block_free(kept, MILLPOND_ANY_STREAM);
}
