/* Bad arguments and failing driver calls: a clear error, and nothing changes. */
#include "support.h"

#define expect_error(call, status, words) (expect_status(call, status), expect_error_to_say(words))
#define expect_bad_pointer(call, words) expect_error(call, MILLPOND_ERROR_INVALID_POINTER, words)
#define expect_bad_value(call, words) expect_error(call, MILLPOND_ERROR_INVALID_VALUE, words)

TEST(bad_frees_say_which_they_were)
{
    CUstream stream = stream_new();
    unsigned char *freed = host_new_pinned(MP_KIB);
    unsigned char *live = host_new_pinned(MP_KIB);
    struct block device = block_new(MP_KIB, stream);
    gate_hold(stream);
    host_free(freed, stream);
    expect_bad_pointer(millpond_host_free(freed, stream), "already freed");
    gate_open();
    stream_finish(stream);
    expect_equal(host_stats().pending_bytes, 0);
    expect_bad_pointer(millpond_host_free(freed, stream), "already freed");
    expect_bad_pointer(millpond_host_free(live + 8, stream), "8 bytes inside");
    expect_bad_pointer(millpond_host_free(&device, stream), "not from Millpond");
    expect_bad_pointer(millpond_host_free(device.ptr, stream), "device memory");
    expect_bad_pointer(millpond_free(live, stream), "host memory");
    expect_equal(host_stats().live_blocks, 1);
    host_free(live, stream);
    block_free(device, stream);
}

TEST(bad_arguments_are_named)
{
    void *ptr = &ptr;
    char host[64];
    struct block device = block_new(MP_KIB, NULL);
    expect_bad_value(millpond_host_malloc(NULL, 1, MILLPOND_HOST_READ_WRITE), "NULL");
    expect_bad_value(millpond_host_malloc(&ptr, 1, (millpond_host_use)3), "millpond_host_use");
    expect(!ptr, "a failed request left its pointer set");
    expect_bad_value(millpond_host_choice(99, MILLPOND_HOST_READ_WRITE, NULL, NULL), "device 99");
    expect_bad_value(millpond_upload(NULL, host, 8, NULL), "device pointer is NULL");
    expect_bad_value(millpond_download(NULL, device.ptr, 8, NULL), "host pointer is NULL");
    expect_bad_value(millpond_upload(device.ptr, host, 8, MILLPOND_ANY_STREAM), "needs a stream");
    expect_bad_value(millpond_upload_2d(device.ptr, 7, host, 8, 8, 2, NULL), "device pitch");
    expect_bad_value(millpond_download_2d(host, 7, device.ptr, 8, 8, 2, NULL), "host pitch");
    expect_bad_value(millpond_download_2d(host, 8, device.ptr, 9, 8, SIZE_MAX / 4, NULL),
                     "address space");
    expect_bad_value(millpond_download(host, device.ptr, SIZE_MAX, NULL), "address space");
    expect_ok(millpond_upload(NULL, NULL, 0, NULL));
    expect_ok(millpond_download_2d(NULL, 0, NULL, 0, 8, 0, NULL));
    block_free(device, NULL);
}

/* The emulator counts these as violations, so there is no fixture. */
TEST_ALONE(a_copy_past_the_end_of_device_memory_writes_nothing)
{
    driver_start();
    CUdeviceptr address = 0;
    expect_cuda(mp_cuda.mem_alloc(&address, 4 * MP_MIB));
    void *device = (void *)(uintptr_t)address;
    unsigned char *host = memset(pageable_new(8 * MP_MIB), 1, 8 * MP_MIB);
    expect_cuda(mp_cuda.memset_8(address, 2, 4 * MP_MIB, NULL));
    expect_bad_value(millpond_upload(device, host, 8 * MP_MIB, NULL), "one allocation");
    expect_bad_value(millpond_download_2d(host, 64, device, MP_KIB, 64, 5000, NULL),
                     "one allocation");
    expect(all_equal(host, 8 * MP_MIB, 1), "the host's side was written");
    expect(device_holds(device, 4 * MP_MIB, 2, NULL), "the device's side was written");
    free(host);
}

static bool try_everything(CUstream stream, void *device, unsigned char *pageable, size_t bytes)
{
    bool all_worked = true;
    for (millpond_host_use use = 0; use <= MILLPOND_HOST_ZERO_COPY; use++) {
        void *ptr = NULL;
        all_worked &= millpond_host_malloc(&ptr, MP_MIB, use) == MILLPOND_OK;
        if (millpond_host_free(ptr, use ? stream : MILLPOND_ANY_STREAM) != MILLPOND_OK) {
            all_worked = false;
            host_free(ptr, stream);
        }
    }
    memset(pageable, 5, bytes);
    if (millpond_upload_2d(device, 1024, pageable, 1000, 1000, bytes / 1024, stream) ==
        MILLPOND_OK) {
        memset(pageable, 6, bytes);
        if (millpond_download_2d(pageable, 1000, device, 1024, 1000, bytes / 1024, stream) ==
            MILLPOND_OK)
            expect(all_equal(pageable, bytes / 1024 * 1000, 5), "a copy succeeded wrongly");
    }
    return millpond_trim(MILLPOND_HOST, 0) == MILLPOND_OK && all_worked;
}

TEST(any_one_driver_call_may_fail)
{
    skip_unless(on_emulator());
    /* A pop that fails leaves its context current, which nobody can mend. */
    static const char *const calls[] = {
        "cuMemHostRegister_v2", "cuMemHostUnregister",    "cuMemHostAlloc",
        "cuMemFreeHost",        "cuEventRecord",          "cuEventQuery",
        "cuEventSynchronize",   "cuCtxRecordEvent",       "cuCtxSynchronize",
        "cuMemcpy2DAsync_v2",   "cuPointerGetAttributes", "cuMemGetAddressRange_v2"};
    CUstream stream = stream_new();
    struct block device = block_new(MP_MIB, stream);
    unsigned char *pageable = pageable_new(MP_MIB);
    for (size_t i = 0; i < COUNT(calls); i++) {
        for (uint64_t nth = 1, made = 1; nth <= made; nth++) {
            uint64_t before = emulator.calls(calls[i]);
            emulator.fail_call(calls[i], nth, CUDA_ERROR_UNKNOWN, 0);
            if (!try_everything(stream, device.ptr, pageable, MP_MIB))
                expect_error_to_say("CUDA_ERROR_UNKNOWN");
            made = emulator.calls(calls[i]) - before;
            emulator.fail_call(NULL, 0, 0, 0);
            expect_sound();
            expect_ok(millpond_trim(MILLPOND_HOST, 0));
            expect_equal(host_stats().held_bytes, 0);
        }
    }
    free(pageable);
    block_free(device, stream);
}

TEST(failed_work_ends_a_wait_for_it)
{
    skip_unless(on_emulator());
    set_host_options((millpond_options){.limit_bytes = 2 * MP_MIB});
    host_free(host_new_pinned(2 * MP_MIB), stream_new());
    emulator.fail_call("cuEventQuery", 1, CUDA_ERROR_ILLEGAL_ADDRESS, 1);
    void *ptr = NULL;
    expect_error(millpond_host_malloc(&ptr, MP_MIB, MILLPOND_HOST_ZERO_COPY), MILLPOND_ERROR_DRIVER,
                 "CUDA_ERROR_ILLEGAL_ADDRESS");
    emulator.fail_call(NULL, 0, 0, 0);
}
