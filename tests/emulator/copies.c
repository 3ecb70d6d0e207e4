/* Copies in rows and by unified addresses. These tests hold on a real driver too. */
#include "support.h"

#include <string.h>

enum {
    GAP_BYTE = 0xee
};

struct shape {
    size_t width;
    size_t rows;
    size_t device_pitch;
    size_t host_pitch;
};

static CUDA_MEMCPY2D uploading(CUdeviceptr target, const void *source, struct shape shape)
{
    return (CUDA_MEMCPY2D){.srcMemoryType = CU_MEMORYTYPE_HOST,
                           .srcHost = source,
                           .srcPitch = shape.host_pitch,
                           .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                           .dstDevice = target,
                           .dstPitch = shape.device_pitch,
                           .WidthInBytes = shape.width,
                           .Height = shape.rows};
}

static CUDA_MEMCPY2D downloading(void *target, CUdeviceptr source, struct shape shape)
{
    return (CUDA_MEMCPY2D){.srcMemoryType = CU_MEMORYTYPE_DEVICE,
                           .srcDevice = source,
                           .srcPitch = shape.device_pitch,
                           .dstMemoryType = CU_MEMORYTYPE_HOST,
                           .dstHost = target,
                           .dstPitch = shape.host_pitch,
                           .WidthInBytes = shape.width,
                           .Height = shape.rows};
}

static CUresult queue_rows(CUDA_MEMCPY2D copy)
{
    return cuda.cuMemcpy2DAsync_v2(&copy, first);
}

/* What a target that was all gap holds once the rows have been copied to it. */
static void expect_rows(const char *target, size_t pitch, const char *source, struct shape shape)
{
    size_t bytes = shape.rows * pitch;
    char *expected = memset(new_pageable(bytes), GAP_BYTE, bytes);
    for (size_t row = 0; row < shape.rows; row++)
        memcpy(expected + row * pitch, source + row * shape.host_pitch, shape.width);
    assert_int_equal(memcmp(target, expected, bytes), 0);
    free_pageable(expected, bytes);
}

static void round_trip(CUdeviceptr device, char *source, char *target, struct shape shape)
{
    for (size_t i = 0; i < shape.rows * shape.host_pitch; i++)
        source[i] = (char)(i % 233);
    OK(cuda.cuMemsetD8Async(device, GAP_BYTE, shape.rows * shape.device_pitch, first));
    OK(queue_rows(uploading(device, source, shape)));
    OK(cuda.cuMemcpyDtoHAsync_v2(target, device, shape.rows * shape.device_pitch, first));
    OK(cuda.cuStreamSynchronize(first));
    expect_rows(target, shape.device_pitch, source, shape);

    memset(target, GAP_BYTE, shape.rows * shape.host_pitch);
    OK(queue_rows(downloading(target, device, shape)));
    OK(cuda.cuStreamSynchronize(first));
    expect_rows(target, shape.host_pitch, source, shape);
}

static void rows_arrive_and_gaps_are_untouched(void **state)
{
    (void)state;
    static const struct shape shapes[] = {{61, 40000, 101, 103},
                                          {64, 1000, 4096, 64},
                                          {64, 1000, 64, 128},
                                          {512, 100, 512, 512},
                                          {20, 1, 32, 32}};
    size_t bytes = 2 * PAGE_BYTES;
    CUdeviceptr pages = reserve(bytes);
    map(pages, new_page(PAGE_BYTES));
    map(pages + PAGE_BYTES, new_page(PAGE_BYTES));
    CUdeviceptr plain = allocate(bytes);
    char *pageable = new_pageable(bytes);
    char *pinned = allocate_pinned(bytes);
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++) {
        round_trip(plain + 1, pageable + 1, pinned, shapes[i]);
        round_trip(pages, pinned, pageable, shapes[i]);
    }
    free_pageable(pageable, bytes);
}

static void offsets_choose_the_corner(void **state)
{
    (void)state;
    char target[] = "............";
    OK(cuda.cuMemcpyHtoD_v2(buffer, "abcdefghijklmnop", 16));
    CUDA_MEMCPY2D copy = downloading(target, buffer, (struct shape){2, 2, 4, 4});
    copy.srcXInBytes = 1;
    copy.srcY = 2;
    copy.dstXInBytes = 2;
    copy.dstY = 1;
    OK(cuda.cuMemcpy2DUnaligned_v2(&copy));
    assert_string_equal(target, "......jk..no");

    copy.srcMemoryType = CU_MEMORYTYPE_UNIFIED;
    copy.dstMemoryType = CU_MEMORYTYPE_UNIFIED;
    copy.dstDevice = (uintptr_t)target;
    copy.dstXInBytes = 0;
    OK(cuda.cuMemcpy2D_v2(&copy));
    assert_string_equal(target, "....jkjknono");
}

static void bad_shapes_are_refused(void **state)
{
    (void)state;
    char *host = allocate_pinned(2 * MIB);
    GIVES(INVALID_VALUE, queue_rows(uploading(buffer, host, (struct shape){20, 2, 10, 100})));
    GIVES(INVALID_VALUE, queue_rows(uploading(buffer, host, (struct shape){20, 2, 100, 10})));
    GIVES(INVALID_VALUE, queue_rows(uploading(buffer, host, (struct shape){20, 1, 10, 10})));
    OK(queue_rows(uploading(buffer, host, (struct shape){20, 1, 0, 0})));
    OK(queue_rows(uploading(buffer, host, (struct shape){20, 0, 10, 10})));

    struct shape far_apart = {20, 2, MIB, MIB};
    OK(queue_rows(uploading(buffer + MIB - 20, host, far_apart)));
    GIVES(INVALID_VALUE, queue_rows(uploading(buffer + MIB, host, far_apart)));
    if (controls.violations)
        expect_violation("is not mapped");
}

static void pageable_rows_are_read_at_once(void **state)
{
    (void)state;
    uint32_t words[] = {1, 0, 2};
    close_gate(first);
    OK(queue_rows(uploading(buffer, words, (struct shape){4, 2, 512, 8})));
    memset(words, 0, sizeof words);
    open_gates();
    assert_int_equal(get(buffer, first), 1);
    assert_int_equal(get(buffer + 512, first), 2);
}

enum {
    LARGE_BYTES = 4 << 20
};

static void mark_last_word(void *source)
{
    ((uint32_t *)source)[LARGE_BYTES / sizeof(uint32_t) - 1]++;
}

static void a_large_pageable_upload_waits_to_read_its_end(void **state)
{
    (void)state;
    CUdeviceptr target = allocate(LARGE_BYTES);
    void *source = new_pageable(LARGE_BYTES);
    pause_stream(first);
    OK(cuda.cuLaunchHostFunc(first, mark_last_word, source));
    OK(cuda.cuMemcpyHtoDAsync_v2(target, source, LARGE_BYTES, first));
    assert_int_equal(get(target + LARGE_BYTES - 4, first), 1);

    pause_stream(first);
    OK(cuda.cuLaunchHostFunc(first, mark_last_word, source));
    OK(queue_rows(uploading(target, source, (struct shape){1024, LARGE_BYTES / 1024, 1024, 1024})));
    free_pageable(source, LARGE_BYTES);
    assert_int_equal(get(target + LARGE_BYTES - 4, first), 2);
}

static void a_download_waits_only_for_pageable_memory(void **state)
{
    (void)state;
    struct shape shape = {4, 2, 512, 8};
    uint32_t words[3] = {0};
    void *pinned = allocate_pinned(sizeof words);
    close_gate(first);
    put(buffer + 512, 5, first);
    OK(queue_rows(downloading(pinned, buffer, shape)));
    OK(cuda.cuMemcpyAsync((uintptr_t)pinned, buffer, sizeof words, first));
    open_gates();
    pause_stream(first);
    OK(queue_rows(downloading(words, buffer, shape)));
    assert_int_equal(words[2], 5);
}

static void a_graph_copies_rows_at_each_launch(void **state)
{
    (void)state;
    uint32_t *words = allocate_pinned(3 * sizeof *words);
    OK(cuda.cuStreamBeginCapture_v2(first, CU_STREAM_CAPTURE_MODE_GLOBAL));
    OK(queue_rows(uploading(buffer, words, (struct shape){4, 2, 512, 8})));
    CUgraphExec executable = instantiate(first);
    for (uint32_t launch = 1; launch <= 2; launch++) {
        words[2] = launch;
        OK(cuda.cuGraphLaunch(executable, first));
        assert_int_equal(get(buffer + 512, first), launch);
    }
    OK(cuda.cuGraphExecDestroy(executable));
}

static void unified_copies_find_their_direction(void **state)
{
    (void)state;
    uint32_t source = 9;
    uint32_t target = 0;
    void *pinned = allocate_pinned(sizeof source);
    OK(cuda.cuMemcpy(buffer, (uintptr_t)&source, sizeof source));
    OK(cuda.cuMemcpyAsync(buffer + 4, buffer, sizeof source, NULL));
    OK(cuda.cuMemcpyAsync((uintptr_t)pinned, buffer + 4, sizeof source, NULL));
    OK(cuda.cuMemcpy((uintptr_t)&target, (uintptr_t)pinned, sizeof source));
    assert_int_equal(target, source);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(rows_arrive_and_gaps_are_untouched),
        TEST(offsets_choose_the_corner),
        TEST(bad_shapes_are_refused),
        TEST(pageable_rows_are_read_at_once),
        TEST(a_large_pageable_upload_waits_to_read_its_end),
        TEST(a_download_waits_only_for_pageable_memory),
        TEST(a_graph_copies_rows_at_each_launch),
        TEST(unified_copies_find_their_direction),
    };
    load_driver();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
