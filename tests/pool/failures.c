/* Running out of memory, and drivers that lack a call or refuse one. */
#include "support/suite.h"

#include <stdlib.h>

TEST(running_out_explains_itself_and_leaves_the_pool_usable)
{
    set_limit(64 * MP_MIB);
    struct block block = block_new(40 * MP_MIB, NULL);
    block_fill(&block, NULL);
    expect_out_of_memory(50 * MP_MIB, NULL);
    static const char *const words[] = {"50 MiB", "held",    "pending",
                                        "idle",   "largest", "elsewhere"};
    for (size_t i = 0; i < COUNT(words); i++)
        expect_error_to_say(words[i]);
    block_cycle(8 * MP_MIB, NULL);
    block_check(&block, NULL);
    block_free(block, NULL);
    block_cycle(50 * MP_MIB, NULL);
}

TEST(case_18_a_growth_that_the_device_refuses_can_be_retried)
{
    CUdeviceptr elsewhere = 0;
    struct block kept = block_new(MP_KIB, NULL);
    expect_cuda(mp_cuda.mem_alloc(&elsewhere, device_free_bytes() - 256 * MP_MIB));
    expect_out_of_memory(512 * MP_MIB, NULL);
    expect_error_to_say("elsewhere");
    expect_cuda(mp_cuda.context_synchronize());

    /* Idle memory makes up for what the device lacks. */
    block_cycle(160 * MP_MIB, stream_new());
    block_cycle(200 * MP_MIB, stream_new());
    expect_cuda(mp_cuda.mem_free(elsewhere));
    block_cycle(512 * MP_MIB, NULL);
    block_free(kept, NULL);
}

TEST(a_page_that_the_driver_refuses_takes_nothing_from_the_limit)
{
    skip_unless(on_emulator() && pages_can_move());
    set_limit(32 * MP_MIB);
    void *ptr = NULL;
    emulator.fail_call("cuMemCreate", 1, CUDA_ERROR_UNKNOWN, false);
    expect_status(millpond_malloc(&ptr, MP_MIB, NULL), MILLPOND_ERROR_DRIVER);
    block_cycle(32 * MP_MIB, NULL);
}

static void use_all_sizes(void)
{
    fixture_begin(TEST_KIND_YOUNG);
    CUstream stream = stream_new();
    for (size_t bytes = 1; bytes <= 256 * MP_MIB; bytes *= 4)
        block_cycle(bytes, stream);
}

TEST_ALONE(case_19_a_device_without_virtual_memory_gets_slabs)
{
    use_profile("novmm");
    use_all_sizes();
    expect_equal(emulator.calls("cuMemCreate"), 0);
}

TEST_ALONE(case_19_a_refused_reservation_is_retried_smaller)
{
    unsetenv("MILLPOND_SHAREABLE");
    use_profile("smallva");
    use_all_sizes();
    expect_at_most(1, emulator.live("pages"));
}

TEST_ALONE(case_19_a_driver_that_refuses_every_reservation_gets_slabs)
{
    use_profile("default");
    emulator.fail_call("cuMemAddressReserve", 1, CUDA_ERROR_OUT_OF_MEMORY, true);
    use_all_sizes();
    expect_equal(emulator.live("pages"), 0);
}

struct cache {
    struct block blocks[4];
    size_t count;
    unsigned calls;
    pthread_t caller;
};

static int evict_one(int device, size_t bytes, unsigned attempt, void *user_data)
{
    struct cache *cache = user_data;
    expect_equal(device, 0);
    expect_equal(bytes, 64 * MP_MIB - 1);
    expect_equal(attempt, ++cache->calls);
    expect(pthread_equal(pthread_self(), cache->caller), "called on another thread");
    expect(current_context() == primary_context, "called with another context current");
    if (cache->count == 0)
        return 0;
    block_free(cache->blocks[--cache->count], NULL);
    return 1;
}

static void fill_cache(struct cache *cache)
{
    set_limit(64 * MP_MIB);
    *cache = (struct cache){.count = COUNT(cache->blocks), .caller = pthread_self()};
    for (size_t i = 0; i < COUNT(cache->blocks); i++)
        cache->blocks[i] = block_new(8 * MP_MIB, NULL);
    expect_ok(millpond_set_out_of_memory_callback(evict_one, cache));
}

TEST(the_callback_frees_until_the_request_fits)
{
    struct cache cache;
    fill_cache(&cache);
    block_cycle(64 * MP_MIB - 1, stream_new());
    expect_equal(cache.calls, COUNT(cache.blocks));

    /* It is the last resort, after pending memory. */
    block_cycle(64 * MP_MIB - 1, stream_new());
    expect_equal(cache.calls, COUNT(cache.blocks));
}

TEST(the_callback_may_give_up_or_be_removed)
{
    struct cache cache;
    fill_cache(&cache);
    struct block kept = block_new(MP_MIB, NULL);
    expect_out_of_memory(64 * MP_MIB - 1, NULL);
    expect_equal(cache.calls, COUNT(cache.blocks) + 1);

    expect_ok(millpond_set_out_of_memory_callback(NULL, NULL));
    expect_out_of_memory(64 * MP_MIB - 1, NULL);
    expect_equal(cache.calls, COUNT(cache.blocks) + 1);
    block_free(kept, NULL);
}

static int call_back_in(int device, size_t bytes, unsigned attempt, void *calls)
{
    ++*(unsigned *)calls;
    expect_out_of_memory(bytes, NULL);
    expect_ok(millpond_trim(device, 0));
    expect_sound();
    set_limit(0);
    return attempt == 1;
}

TEST(the_callback_may_call_the_library_and_is_not_called_again)
{
    set_limit(32 * MP_MIB);
    struct block kept = block_new(16 * MP_MIB, NULL);
    unsigned calls = 0;
    expect_ok(millpond_set_out_of_memory_callback(call_back_in, &calls));
    block_cycle(24 * MP_MIB, NULL);
    expect_equal(calls, 1);
    block_free(kept, NULL);
}
