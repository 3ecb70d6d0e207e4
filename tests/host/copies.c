/* What a copy waits for, what it holds, and what it does in a capture. */
#include "os/compiler.h"
#include "os/processors.h"
#include "support.h"

#include <dirent.h>
#include <sched.h>
#include <stdio.h>

/* An odd multiple of ROWS bytes makes ragged rows, which are staged on any number of processors. */
#define ROWS ((size_t)512)
#define RAGGED(bytes) ((bytes) + ROWS)

static void upload_rows(void *device, const void *host, size_t bytes, CUstream stream)
{
    expect_ok(millpond_upload_2d(device, bytes / ROWS, host, bytes / ROWS + 1, bytes / ROWS, ROWS,
                                 stream));
}

TEST(a_staged_upload_is_ordered_and_does_not_wait)
{
    CUstream stream = stream_new();
    size_t bytes = RAGGED(MP_MIB);
    struct block device = block_new(bytes, stream);
    unsigned char *host = pageable_new(bytes + ROWS);
    gate_hold(stream);
    expect_cuda(mp_cuda.memset_8(address_of(device.ptr), 1, bytes, stream));
    for (int value = 2; value <= 6; value++)
        upload_rows(device.ptr, memset(host, value, bytes + ROWS), bytes, stream);
    free(memset(host, 0, bytes + ROWS));
    expect_equal(host_stats().pending_bytes, 5 * bytes);
    gate_open();
    expect(device_holds(device.ptr, bytes, 6, stream), "the last upload did not land last");
    expect_equal(host_stats().pending_bytes, 0);
    block_free(device, stream);
}

TEST(a_pageable_download_is_done_on_return)
{
    CUstream stream = stream_new();
    size_t sizes[] = {16, 12 * MP_MIB};
    gatekeeper_start(5);
    for (size_t i = 0; i < COUNT(sizes); i++) {
        struct block device = block_new(sizes[i], stream);
        unsigned char *host = memset(pageable_new(sizes[i]), 0, sizes[i]);
        gate_hold(stream);
        expect_cuda(mp_cuda.memset_8(address_of(device.ptr), 3, sizes[i], stream));
        expect_ok(millpond_download(host, device.ptr, sizes[i], stream));
        expect(all_equal(host, sizes[i], 3), "the download ran ahead of its stream");
        free(host);
        block_free(device, stream);
    }
}

static bool download_is_staged(size_t offset, size_t host_pitch)
{
    CUstream stream = stream_new();
    struct block device = block_new(MP_MIB, stream);
    unsigned char *host = pageable_new(MP_MIB);
    void *start = (void *)(mp_round_up((uintptr_t)host, MP_CACHE_LINE) + offset);
    expect_ok(millpond_trim(MILLPOND_HOST, 0));
    expect_ok(millpond_download_2d(start, host_pitch, device.ptr, 2048, 256, ROWS, stream));
    free(host);
    block_free(device, stream);
    return host_stats().held_bytes > 0;
}

TEST(a_small_download_is_staged_only_where_the_driver_is_slow)
{
    assert_false(download_is_staged(0, 1024));
    assert_true(download_is_staged(16, 1024));
    assert_false(download_is_staged(16, 256));
    assert_true(download_is_staged(1, 256));
}

TEST(pinned_memory_goes_straight_through)
{
    CUstream stream = stream_new();
    struct block device = block_new(4 * MP_MIB, stream);
    unsigned char *host = memset(host_new_pinned(4 * MP_MIB), 1, 4 * MP_MIB);
    gate_hold(stream);
    expect_ok(millpond_upload(device.ptr, host, 4 * MP_MIB, stream));
    expect_ok(millpond_download(host, device.ptr, 4 * MP_MIB, stream));
    expect_equal(host_stats().held_bytes, 4 * MP_MIB);
    host_free(host, stream);
    block_free(device, stream);
}

TEST(staging_is_bounded_when_the_cpu_runs_ahead)
{
    skip_unless(!SANITIZED);
    CUstream stream = stream_new();
    size_t bytes = RAGGED(15 * MP_MIB);
    struct block device = block_new(bytes, stream);
    unsigned char *host = pageable_new(bytes + ROWS);
    gate_hold(stream);
    gatekeeper_start(500);
    for (int value = 1; value <= 12; value++)
        upload_rows(device.ptr, memset(host, value, bytes + ROWS), bytes, stream);
    expect_at_most(host_stats().peak_held_bytes, 120 * MP_MIB);
    expect(device_holds(device.ptr, bytes, 12, stream), "the last upload did not land last");
    free(host);
    block_free(device, stream);
}

TEST(a_copy_with_no_room_for_a_buffer_still_works)
{
    set_host_options((millpond_options){.limit_bytes = 1});
    CUstream stream = stream_new();
    size_t bytes = RAGGED(MP_MIB);
    struct block device = block_new(bytes, stream);
    unsigned char *host = memset(pageable_new(bytes + ROWS), 8, bytes + ROWS);
    upload_rows(device.ptr, host, bytes, stream);
    expect(device_holds(device.ptr, bytes, 8, stream), "the upload is wrong");
    expect_equal(host_stats().held_bytes, 0);
    free(host);
    block_free(device, stream);
}

TEST(a_capture_takes_pinned_copies_and_survives_pageable_ones)
{
    skip_unless(can_launch_graphs());
    CUstream stream = stream_new_blocking();
    struct block device = block_new(2 * MP_MIB, stream);
    unsigned char *source = host_new_pinned(MP_KIB);
    unsigned char *target = host_new_pinned(MP_KIB);
    unsigned char *pageable = pageable_new(2 * MP_MIB);
    capture_begin(stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
    expect_ok(millpond_upload_2d(device.ptr, 512, source, 16, 16, 64, stream));
    expect_status(millpond_upload(device.ptr, pageable, 8, stream), MILLPOND_ERROR_UNSUPPORTED);
    expect_status(millpond_download(pageable, device.ptr, 2 * MP_MIB, stream),
                  MILLPOND_ERROR_UNSUPPORTED);
    expect_error_to_say("pageable");
    expect_status(millpond_upload(device.ptr, source, 8, NULL), MILLPOND_ERROR_UNSUPPORTED);
    expect_ok(millpond_download_2d(target, 16, device.ptr, 512, 16, 64, stream));
    struct graph graph = capture_end(stream);
    for (unsigned char value = 1; value <= 2; value++) {
        memset(source, value, MP_KIB);
        graph_launch(&graph, stream);
        stream_finish(stream);
        expect(all_equal(target, MP_KIB, value), "the graph did not make the copies");
    }
    graph_delete(&graph);
    free(pageable);
    host_free(source, stream);
    host_free(target, stream);
    block_free(device, stream);
}

static void copy_there_and_back(void *stream)
{
    struct block device = block_new(4 * MP_MIB, stream);
    unsigned char *host = memset(pageable_new(4 * MP_MIB), 4, 4 * MP_MIB);
    CUcontext context = current_context();
    expect_ok(millpond_upload(device.ptr, host, 4 * MP_MIB, stream));
    expect_ok(millpond_download(memset(host, 0, 8), device.ptr, 8, stream));
    expect(all_equal(host, 4 * MP_MIB, 4), "the bytes came back changed");
    expect(current_context() == context, "the current context has changed");
    free(host);
    block_free(device, stream);
}

TEST(copies_work_with_any_context_current_or_none)
{
    CUcontext other = context_new(0);
    thread_run(NULL, copy_there_and_back, NULL);
    if (mp_cuda.stream_get_context) {
        thread_run(NULL, copy_there_and_back, stream_new());
        thread_run(other, copy_there_and_back, stream_new());
    }
    context_delete(other);
}

#if !defined(_WIN32)
static unsigned copy_threads_in(char state)
{
    unsigned count = 0;
    DIR *tasks = opendir("/proc/self/task");
    expect(tasks, "cannot list threads");
    for (struct dirent *task; (task = readdir(tasks)) != NULL;) {
        char text[320];
        snprintf(text, sizeof text, "/proc/self/task/%s/stat", task->d_name);
        FILE *file = fopen(text, "r");
        const char *name =
            file && fgets(text, sizeof text, file) ? strstr(text, "(millpond-copy) ") : NULL;
        count += name && (!state || name[strlen("(millpond-copy) ")] == state);
        if (file)
            fclose(file);
    }
    closedir(tasks);
    return count;
}

TEST_ALONE(workers_start_late_respect_the_affinity_and_sleep)
{
    fixture_begin(TEST_KIND_YOUNG);
    cpu_set_t all;
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET((size_t)sched_getcpu(), &one);
    expect(sched_getaffinity(0, sizeof all, &all) == 0 &&
               sched_setaffinity(0, sizeof one, &one) == 0,
           "cannot set the affinity");
    copy_there_and_back(NULL);
    expect(sched_setaffinity(0, sizeof all, &all) == 0, "cannot restore the affinity");
    set_host_options((millpond_options){.copy_threads = 1});
    copy_there_and_back(NULL);
    expect_equal(copy_threads_in(0), 0);

    set_host_options((millpond_options){.copy_threads = 3});
    copy_there_and_back(NULL);
    uint64_t workers = mp_min(3, mp_os_processors()) - 1;
    while (copy_threads_in('S') < workers)
        mp_os_sleep(1000000);
    expect_equal(copy_threads_in(0), workers);
}
#endif

TEST(case_22_pitched_rows_suit_a_texture_and_a_2d_copy)
{
    static const size_t widths[] = {1, 10, 416, 1921};
    static const size_t pixels[] = {1, 3, 12};
    int base_alignment = 0;
    int pitch_alignment = 0;
    mp_cuda.device_get_attribute(&base_alignment, CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT, 0);
    mp_cuda.device_get_attribute(&pitch_alignment, CU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT, 0);
    uint64_t seed = 22;
    struct block byte = block_new(1, NULL);
    for (size_t i = 0; i < 2 * COUNT(widths) * COUNT(pixels); i++) {
        size_t row_bytes = widths[i / 2 % COUNT(widths)] * pixels[i / 2 / COUNT(widths)];
        size_t rows = i % 2 ? 1 : 40;
        void *image = NULL;
        size_t pitch = 0;
        expect_ok(millpond_malloc_pitch(&image, &pitch, row_bytes, rows, NULL));
        expect_equal((uintptr_t)image % (size_t)base_alignment + pitch % (size_t)pitch_alignment,
                     0);
        unsigned char *host = pageable_new(2 * rows * row_bytes);
        unsigned char *back = host + rows * row_bytes;
        fill_randomly(host, 2 * rows * row_bytes, &seed);
        expect_ok(millpond_upload_2d(image, pitch, host, row_bytes, row_bytes, rows, NULL));
        expect_ok(millpond_download_2d(back, row_bytes, image, pitch, row_bytes, rows, NULL));
        expect(memcmp(host, back, rows * row_bytes) == 0, "rows of %zu bytes changed", row_bytes);
        free(host);
        expect_ok(millpond_free(image, NULL));
    }
    block_free(byte, NULL);
}
