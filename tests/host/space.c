/* The host pool's accounts, limit and growth. */
#include "support.h"

static void expect_no_room(size_t bytes)
{
    void *ptr = &ptr;
    expect_status(millpond_host_malloc(&ptr, bytes, MILLPOND_HOST_ZERO_COPY),
                  MILLPOND_ERROR_OUT_OF_MEMORY);
    expect(!ptr, "a failed request left its pointer set");
}

TEST(the_accounts_follow_a_block)
{
    CUstream stream = stream_new();
    unsigned char *block = host_new_pinned(1000);
    millpond_stats now = host_stats();
    expect_equal(now.requested_bytes, 1000);
    expect_equal(now.padding_bytes, 24);
    expect_equal(now.held_bytes, 2 * MP_MIB);
    expect_equal(stats().held_bytes, 0);

    gate_hold(stream);
    host_free(block, stream);
    now = host_stats();
    expect_equal(now.requested_bytes + now.padding_bytes + now.live_blocks, 0);
    expect_equal(now.pending_bytes, 1024);
    gate_open();
    stream_finish(stream);
    expect_equal(host_stats().idle_bytes, 2 * MP_MIB);
}

TEST(a_trim_returns_everything_to_the_driver)
{
    skip_unless(on_emulator());
    host_free(host_new_pinned(1), NULL);
    expect_ok(millpond_trim(MILLPOND_HOST, 0));
    uint64_t pinned = emulator.live("pinned");
    unsigned char *kept = host_new_pinned(2 * MP_MIB);
    host_free(host_new_pinned(4 * MP_MIB), NULL);
    host_free(host_new(6 * MP_MIB, MILLPOND_HOST_UPLOAD_ONLY), MILLPOND_ANY_STREAM);
    expect_equal(emulator.live("pinned"), pinned + 3);
    expect_ok(millpond_trim(MILLPOND_HOST, 12 * MP_MIB));
    expect_equal(host_stats().held_bytes, 12 * MP_MIB);
    expect_ok(millpond_trim(MILLPOND_HOST, 0));
    expect_equal(host_stats().peak_held_bytes, 2 * MP_MIB);
    expect_equal(emulator.live("pinned"), pinned + 1);
    host_free(kept, NULL);
}

TEST(sizes_are_not_rounded_to_a_power_of_two)
{
    unsigned char *block = host_new_pinned(33 * MP_MIB);
    expect_equal(host_stats().held_bytes, 34 * MP_MIB);
    unsigned char *neighbour = host_new_pinned(MP_MIB);
    expect_equal(host_stats().held_bytes, 34 * MP_MIB);
    host_free(block, NULL);
    host_free(neighbour, NULL);
}

TEST(a_buffer_that_grows_in_small_steps_does_not_pin_their_sum)
{
    CUstream stream = stream_new();
    for (size_t bytes = MP_MIB; bytes <= 24 * MP_MIB; bytes += 128 * MP_KIB) {
        host_free(host_new_pinned(bytes), stream);
        stream_finish(stream);
    }
    expect_at_most(host_stats().held_bytes, 4 * (24 * MP_MIB));
}

TEST(the_limit_trades_idle_slabs_of_any_size_and_kind)
{
    set_host_options((millpond_options){.limit_bytes = 16 * MP_MIB});
    CUstream stream = stream_new();
    host_free(host_new_pinned(8 * MP_MIB), stream);
    host_free(host_new_pinned(12 * MP_MIB), MILLPOND_ANY_STREAM);
    host_free(host_new(16 * MP_MIB, MILLPOND_HOST_UPLOAD_ONLY), stream);
    host_free(host_new(16 * MP_MIB, MILLPOND_HOST_READ_WRITE), stream);
    expect_equal(host_stats().peak_held_bytes, 16 * MP_MIB);
    set_host_options((millpond_options){.limit_bytes = MP_MIB});
    expect_equal(host_stats().held_bytes, 0);
    host_free(host_new_pinned(MP_MIB), stream);
}

TEST(at_the_limit_a_request_waits_for_pending_memory)
{
    set_host_options((millpond_options){.limit_bytes = 4 * MP_MIB});
    CUstream stream = stream_new();
    unsigned char *block = host_new_pinned(4 * MP_MIB);
    gate_hold(stream);
    host_free(block, stream);
    gatekeeper_start(20);
    block = host_new_pinned(4 * MP_MIB);
    expect(!stream_is_busy(stream), "the block came back before its stream had finished");
    host_free(block, stream);
}

static int free_the_block(int device, size_t bytes, unsigned attempt, void *block)
{
    expect(device == MILLPOND_HOST && bytes == 2 * MP_MIB && attempt == 1, "wrong arguments");
    host_free(block, NULL);
    return 1;
}

TEST(running_out_explains_itself_and_asks_the_callback)
{
    set_host_options((millpond_options){.limit_bytes = 4 * MP_MIB});
    unsigned char *block = host_new_pinned(3 * MP_MIB);
    expect_no_room(2 * MP_MIB);
    expect_error_to_say("asked for 2 MiB; limit 4 MiB; 4 MiB held, of which 3 MiB in use");
    expect_ok(millpond_set_out_of_memory_callback(free_the_block, block));
    host_free(host_new_pinned(2 * MP_MIB), NULL);
}

TEST(absurd_sizes_fail_at_once)
{
    size_t sizes[] = {SIZE_MAX, SIZE_MAX - 510, (size_t)1 << 63, ((size_t)1 << 43) + 512};
    for (size_t i = 0; i < COUNT(sizes); i++)
        expect_no_room(sizes[i]);
    expect_equal(host_stats().held_bytes, 0);
    void *ptr = &ptr;
    expect_ok(millpond_host_malloc(&ptr, 0, MILLPOND_HOST_READ_WRITE));
    expect(!ptr, "size 0 should give NULL");
    host_free(NULL, NULL);
}

static void churn_under_the_limit(void *seed)
{
    CUstream stream = stream_new();
    for (int i = 0; i < 300; i++) {
        size_t bytes = random_size(seed, 20);
        unsigned char mark = (unsigned char)random_below(seed, 256);
        unsigned char *block = memset(host_new(bytes, i % 3), mark, bytes);
        if (i % 16 == 0)
            gate_hold(stream);
        if (i % 100 == 0)
            expect_ok(millpond_trim(MILLPOND_HOST, 0));
        expect(block[0] == mark && block[bytes - 1] == mark, "two threads had one block");
        host_free(block, i % 8 ? stream : MILLPOND_ANY_STREAM);
    }
}

/* Each thread's one block keeps at most a slab of 2 MiB, so there is always room for another. */
TEST(threads_never_run_out_falsely)
{
    set_host_options((millpond_options){.limit_bytes = 8 * MP_MIB});
    uint64_t seeds[] = {1, 2, 3, 4};
    gatekeeper_start(1);
    threads_run(churn_under_the_limit, seeds);
    expect_at_most(host_stats().peak_held_bytes, 8 * MP_MIB);
}

TEST(a_contexts_end_takes_its_blocks_and_no_others)
{
    unsigned char *kept = memset(host_new_pinned(MP_MIB), 7, MP_MIB);
    CUcontext other = context_new(0);
    use_context(other);
    unsigned char *lost[] = {host_new_pinned(MP_MIB), host_new(MP_MIB, MILLPOND_HOST_UPLOAD_ONLY)};
    host_free(host_new_pinned(1), NULL);
    expect_ok(millpond_retain(kept));
    host_free(kept, NULL);
    use_context(primary_context);
    context_delete(other);

    for (size_t i = 0; i < COUNT(lost); i++)
        expect_status(millpond_host_free(lost[i], NULL), MILLPOND_ERROR_INVALID_POINTER);
    expect_equal(host_stats().held_bytes, 2 * MP_MIB);
    expect(all_equal(kept, MP_MIB, 7), "the block has changed");
    host_free(kept, NULL);
}

#if !defined(_WIN32)
static void use_the_host_pool_in_a_child(const void *inherited)
{
    void *ptr = NULL;
    host_free((void *)inherited, NULL);
    expect_status(millpond_host_malloc(&ptr, 1, MILLPOND_HOST_READ_WRITE),
                  MILLPOND_ERROR_UNSUPPORTED);
    expect_status(millpond_upload(&ptr, &ptr, 1, NULL), MILLPOND_ERROR_UNSUPPORTED);
    _Exit(EXIT_SUCCESS);
}

TEST(a_fork_leaves_the_parents_pages_pinned)
{
    CUstream stream = stream_new();
    unsigned char *host = memset(host_new_pinned(MP_MIB), 1, MP_MIB);
    struct block device = block_new(MP_MIB, stream);
    pid_t child = child_start(use_the_host_pool_in_a_child, host);
    memset(host, 2, MP_MIB);
    child_expect_success(child);
    expect_ok(millpond_upload(device.ptr, host, MP_MIB, stream));
    expect(device_holds(device.ptr, MP_MIB, 2, stream), "the device saw the pages before the fork");
    host_free(host, stream);
    block_free(device, stream);
}
#endif

TEST(a_small_block_leaves_its_slab_to_uploads)
{
    millpond_host_kind kind = MILLPOND_KIND_BY_USE;
    expect_ok(millpond_host_choice(0, MILLPOND_HOST_READ_WRITE, &kind, NULL));
    skip_unless(kind == MILLPOND_KIND_PINNED);
    set_host_options((millpond_options){.limit_bytes = 2 * MP_MIB});
    unsigned char *small = host_new(512, MILLPOND_HOST_READ_WRITE);
    host_free(host_new(MP_MIB, MILLPOND_HOST_UPLOAD_ONLY), NULL);
    host_free(small, NULL);
}

TEST(staging_leaves_most_of_a_limit_alone)
{
    set_host_options((millpond_options){.limit_bytes = 16 * MP_MIB});
    static const unsigned char rows[32 * 20];
    CUstream stream = stream_new();
    struct block device = block_new(MP_MIB, stream);
    gate_hold(stream);
    expect_ok(millpond_upload_2d(device.ptr, 512, rows, 20, 10, 32, stream));
    host_free(host_new_pinned(14 * MP_MIB), stream);
    block_free(device, stream);
}

TEST(a_dead_contexts_memory_is_taken_without_a_wait)
{
    set_host_options((millpond_options){.limit_bytes = 16 * MP_MIB});
    CUstream stream = stream_new();
    unsigned char *small = host_new_pinned(512);
    CUcontext other = context_new(0);
    use_context(other);
    host_new_pinned(12 * MP_MIB);
    use_context(primary_context);
    context_delete(other);
    gate_hold(stream);
    host_free(small, stream);
    host_free(host_new_pinned(8 * MP_MIB), stream);
}

static void take_turns_in(void *context)
{
    use_context(*(CUcontext *)context);
    for (int i = 0; i < (on_emulator() ? 300 : 30); i++)
        host_free(host_new(2 * MP_MIB, i % 3), CU_STREAM_PER_THREAD);
    use_context(primary_context);
}

TEST(contexts_that_share_the_limit_never_run_out_falsely)
{
    CUcontext contexts[] = {context_new(0), context_new(0), primary_context};
    set_host_options((millpond_options){.limit_bytes = COUNT(contexts) * 2 * MP_MIB});
    threads_run(take_turns_in, contexts);
    context_delete(contexts[0]);
    context_delete(contexts[1]);
}
