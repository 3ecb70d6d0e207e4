/* Programs that use the CUDA runtime, which keeps state of its own above the driver. */
#include "support/suite.h"

#include <cuda_runtime_api.h>

#define expect_runtime(call) expect_equal(call, cudaSuccess)

static void write_and_read(void *ptr, size_t bytes, cudaStream_t stream)
{
    unsigned char last = 0;
    expect_runtime(cudaMemsetAsync(ptr, 42, bytes, stream));
    expect_runtime(
        cudaMemcpyAsync(&last, (char *)ptr + bytes - 1, 1, cudaMemcpyDeviceToHost, stream));
    expect_runtime(cudaStreamSynchronize(stream));
    expect_equal(last, 42);
}

static int free_the_hoard(int device, size_t bytes, unsigned attempt, void *hoard)
{
    (void)device;
    (void)bytes;
    return attempt == 1 && mp_cuda.mem_free(*(CUdeviceptr *)hoard) == CUDA_SUCCESS;
}

static void fail_to_grow_and_retry(void)
{
    CUdeviceptr hoard = 0;
    expect_cuda(mp_cuda.mem_alloc(&hoard, device_free_bytes() - 256 * MP_MIB));
    expect_out_of_memory(512 * MP_MIB, NULL);
    expect_ok(millpond_set_out_of_memory_callback(free_the_hoard, &hoard));
    block_cycle(512 * MP_MIB, NULL);
    expect_ok(millpond_set_out_of_memory_callback(NULL, NULL));
    expect_trim_to_return_everything();
}

TEST(case_18_the_runtime_keeps_the_error_that_the_program_left)
{
    expect_runtime(cudaFree(NULL));
    fail_to_grow_and_retry();
    expect_runtime(cudaGetLastError());

    expect_equal(cudaSetDevice(mp_cuda.device_count), cudaErrorInvalidDevice);
    fail_to_grow_and_retry();
    expect_equal(cudaGetLastError(), cudaErrorInvalidDevice);
}

TEST_ALONE(case_08_malloc_works_straight_after_the_runtime_resets_the_device)
{
    expect_runtime(cudaFree(NULL));
    const millpond_stream streams[] = {NULL, cudaStreamPerThread, MILLPOND_ANY_STREAM};
    for (size_t i = 0; i < COUNT(streams); i++) {
        struct block stale = block_new(MP_MIB, streams[i]);
        block_free(block_new(64 * MP_MIB, streams[i]), streams[i]);
        expect_runtime(cudaDeviceReset());

        struct block fresh = block_new(64 * MP_MIB, streams[i]);
        write_and_read(fresh.ptr, fresh.bytes, NULL);
        if (fresh.ptr != stale.ptr)
            expect_status(millpond_free(stale.ptr, streams[i]), MILLPOND_ERROR_INVALID_POINTER);
        expect_equal(stats().requested_bytes, fresh.bytes);
        block_free(fresh, streams[i]);
        expect_runtime(cudaGetLastError());
    }
    expect_trim_to_return_everything();
    expect_sound();
}

TEST(a_runtime_stream_passes_without_a_cast)
{
    cudaStream_t stream = NULL;
    expect_runtime(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    void *ptr = NULL;
    expect_ok(millpond_malloc(&ptr, 100 * MP_MIB, stream));
    write_and_read(ptr, 100 * MP_MIB, stream);
    expect_ok(millpond_free(ptr, stream));
    expect_runtime(cudaStreamDestroy(stream));
}
