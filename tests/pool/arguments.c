/* Sizes, pointers and pitches, good and bad. */
#include "support/suite.h"

#include <string.h>

TEST(case_15_size_zero_gives_null)
{
    millpond_stats before = stats();
    CUstream streams[] = {stream_new(), NULL, MILLPOND_ANY_STREAM};
    for (size_t i = 0; i < COUNT(streams); i++) {
        void *ptr = &ptr;
        expect_ok(millpond_malloc(&ptr, 0, streams[i]));
        assert_null(ptr);
        expect_ok(millpond_free(NULL, streams[i]));
    }
    size_t pitch = 0;
    void *ptrs[] = {&pitch, &pitch};
    expect_ok(millpond_malloc_pitch(&ptrs[0], &pitch, 0, 10, NULL));
    expect_ok(millpond_malloc_pitch(&ptrs[1], &pitch, 10, 0, NULL));
    assert_true(!ptrs[0] && !ptrs[1]);
    expect_unchanged(before);
}

TEST_AT_EACH_AGE(case_15_absurd_sizes_fail_at_once_and_change_nothing)
{
    static const size_t sizes[] = {SIZE_MAX, SIZE_MAX - 510, (size_t)1 << 63,
                                   ((size_t)1 << 41) + 512};
    CUstream stream = stream_new();
    struct block block = block_new(MP_MIB, stream);
    block_use_slowly(&block, stream);
    block_free(block, stream);
    millpond_stats before = stats();
    for (size_t i = 0; i < COUNT(sizes); i++) {
        expect_out_of_memory(sizes[i], stream);
        expect_out_of_memory(sizes[i], MILLPOND_ANY_STREAM);
        expect_status(millpond_reserve(sizes[i], stream), MILLPOND_ERROR_OUT_OF_MEMORY);
    }
    expect_unchanged(before);
}

TEST(case_15_a_pitch_that_overflows_fails)
{
    static const size_t shapes[][2] = {{SIZE_MAX, 1},
                                       {SIZE_MAX - 510, 1},
                                       {(size_t)1 << 32, (size_t)1 << 32},
                                       {1, SIZE_MAX / 256}};
    millpond_stats before = stats();
    for (size_t i = 0; i < COUNT(shapes); i++) {
        void *ptr = &ptr;
        size_t pitch = 1;
        expect_status(millpond_malloc_pitch(&ptr, &pitch, shapes[i][0], shapes[i][1], NULL),
                      MILLPOND_ERROR_INVALID_VALUE);
        assert_true(!ptr && pitch == 0);
    }
    expect_unchanged(before);
}

static void expect_refused(void *ptr, CUstream stream, const char *words)
{
    millpond_stats before = stats();
    expect_status(millpond_free(ptr, stream), MILLPOND_ERROR_INVALID_POINTER);
    expect_error_to_say(words);
    expect_status(millpond_retain(ptr), MILLPOND_ERROR_INVALID_POINTER);
    expect_error_to_say(words);
    expect_unchanged(before);
}

TEST_AT_EACH_AGE(case_17_a_second_free_is_refused)
{
    CUstream stream = stream_new();
    CUstream streams[] = {stream, stream_new(), MILLPOND_ANY_STREAM};
    static const size_t sizes[] = {1, 150 * MP_KIB, 40 * MP_MIB};
    for (size_t i = 0; i < COUNT(streams) * COUNT(sizes); i++) {
        struct block first = block_new(sizes[i % COUNT(sizes)], stream);
        struct block second = block_new(first.bytes, stream);
        block_free(first, streams[i / COUNT(sizes)]);
        block_free(second, streams[i / COUNT(sizes)]);
        for (size_t again = 0; again < COUNT(streams); again++) {
            expect_refused(first.ptr, streams[again], "already freed");
            expect_refused(second.ptr, streams[again], "already freed");
        }
    }
}

TEST(case_17_an_interior_pointer_is_refused)
{
    CUstream stream = stream_new();
    struct block block = block_new(40 * MP_MIB, stream);
    block_fill(&block, stream);
    static const size_t offsets[] = {1, 511, 512, 2 * MP_MIB, 32 * MP_MIB, 40 * MP_MIB - 1};
    for (size_t i = 0; i < COUNT(offsets); i++)
        expect_refused((char *)block.ptr + offsets[i], stream, "inside");
    block_check(&block, stream);
    block_free(block, stream);
}

TEST(case_17_a_pointer_that_is_not_ours_is_refused)
{
    struct block block = block_new(MP_MIB, NULL);
    CUdeviceptr foreign = 0;
    expect_cuda(mp_cuda.mem_alloc(&foreign, MP_MIB));
    const uintptr_t addresses[] = {foreign, (uintptr_t)&foreign, 512, UINTPTR_MAX,
                                   (uintptr_t)block.ptr | (uintptr_t)1 << 62};
    for (size_t i = 0; i < COUNT(addresses); i++)
        expect_refused((void *)addresses[i], NULL, "not from Millpond");
    expect_cuda(mp_cuda.mem_free(foreign));
    block_free(block, NULL);
}

struct contender {
    struct block *blocks;
    size_t count;
    size_t freed;
};

static void try_to_free_all(void *argument)
{
    struct contender *contender = argument;
    CUstream stream = stream_new();
    for (size_t i = 0; i < contender->count; i++)
        contender->freed += millpond_free(contender->blocks[i].ptr, stream) == MILLPOND_OK;
}

TEST(of_two_frees_at_once_exactly_one_succeeds)
{
    static struct block blocks[2000];
    for (size_t i = 0; i < COUNT(blocks); i++)
        blocks[i] = block_new(512, NULL);
    struct contender contenders[] = {{blocks, COUNT(blocks), 0}, {blocks, COUNT(blocks), 0}};
    threads_run(try_to_free_all, contenders);
    expect_equal(contenders[0].freed + contenders[1].freed, COUNT(blocks));
}

TEST(null_arguments_and_unknown_devices_are_errors)
{
    void *ptr = &ptr;
    size_t pitch = 0;
    expect_status(millpond_malloc(NULL, 1, NULL), MILLPOND_ERROR_INVALID_VALUE);
    expect_status(millpond_malloc_pitch(NULL, &pitch, 1, 1, NULL), MILLPOND_ERROR_INVALID_VALUE);
    expect_status(millpond_malloc_pitch(&ptr, NULL, 1, 1, NULL), MILLPOND_ERROR_INVALID_VALUE);
    assert_null(ptr);
    expect_status(millpond_set_options(0, NULL), MILLPOND_ERROR_INVALID_VALUE);
    expect_status(millpond_get_options(0, NULL), MILLPOND_ERROR_INVALID_VALUE);
    expect_status(millpond_get_stats(0, NULL), MILLPOND_ERROR_INVALID_VALUE);

    millpond_options options = {.size = sizeof options};
    millpond_stats accounts = {.size = sizeof accounts};
    const int devices[] = {-3, mp_cuda.device_count};
    for (size_t i = 0; i < COUNT(devices); i++) {
        expect_status(millpond_set_options(devices[i], &options), MILLPOND_ERROR_INVALID_VALUE);
        expect_status(millpond_get_options(devices[i], &options), MILLPOND_ERROR_INVALID_VALUE);
        expect_status(millpond_get_stats(devices[i], &accounts), MILLPOND_ERROR_INVALID_VALUE);
        expect_status(millpond_trim(devices[i], 0), MILLPOND_ERROR_INVALID_VALUE);
    }
    expect_status(millpond_get_options(MILLPOND_ALL_DEVICES, &options),
                  MILLPOND_ERROR_INVALID_VALUE);
}

static size_t alignment(CUdevice_attribute attribute)
{
    int bytes = 0;
    expect_cuda(mp_cuda.device_get_attribute(&bytes, attribute, 0));
    return (size_t)bytes;
}

TEST(base_and_pitch_suit_a_texture)
{
    static const size_t widths[] = {1, 10, 416, 512, 1921, 1921 * 3, 1921 * 12};
    struct block odd = block_new(1, NULL);
    for (size_t i = 0; i < 2 * COUNT(widths); i++) {
        size_t width = widths[i / 2];
        size_t rows = i % 2 ? 33 : 1;
        size_t pitch = 0;
        struct block block = {0};
        expect_ok(millpond_malloc_pitch(&block.ptr, &pitch, width, rows, NULL));
        expect_equal(address_of(block.ptr) % alignment(CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT), 0);
        expect_equal(pitch % alignment(CU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT), 0);
        expect_at_most(width, pitch);
        expect_at_most(pitch, width + 511);
        block.bytes = pitch * rows;
        block_fill(&block, NULL);
        block_cycle(512, NULL);
        block_check(&block, NULL);
        block_free(block, NULL);
    }
    block_free(odd, NULL);
}

TEST(a_pitched_request_with_no_room_clears_both_results)
{
    set_limit(SMALLEST_PAGE);
    void *ptr = &ptr;
    size_t pitch = 1;
    expect_status(millpond_malloc_pitch(&ptr, &pitch, MP_MIB, 3, NULL),
                  MILLPOND_ERROR_OUT_OF_MEMORY);
    assert_true(!ptr && pitch == 0);
}

static void fail_differently(void *unused)
{
    (void)unused;
    expect(*millpond_last_error() == '\0', "a new thread has an error: %s", millpond_last_error());
    expect_out_of_memory(SIZE_MAX, NULL);
}

TEST(the_last_error_is_per_thread_and_survives_success)
{
    int local = 0;
    expect_status(millpond_free(&local, NULL), MILLPOND_ERROR_INVALID_POINTER);
    const char *text = millpond_last_error();
    thread_run(primary_context, fail_differently, NULL);
    block_cycle(MP_MIB, NULL);
    expect_error_to_say("not from Millpond");
    assert_non_null(strstr(text, "not from Millpond"));
}

TEST(a_block_freed_without_a_stream_is_gone_at_once)
{
    struct block block = block_new(1000, MILLPOND_ANY_STREAM);
    block_free(block, MILLPOND_ANY_STREAM);
    expect_sound();
    expect_status(millpond_retain(block.ptr), MILLPOND_ERROR_INVALID_POINTER);
    expect_error_to_say("already freed");
    expect_status(millpond_free(block.ptr, stream_new()), MILLPOND_ERROR_INVALID_POINTER);
    expect_status(millpond_free(block.ptr, MILLPOND_ANY_STREAM), MILLPOND_ERROR_INVALID_POINTER);
    expect_equal(stats().live_blocks, 0);
}
