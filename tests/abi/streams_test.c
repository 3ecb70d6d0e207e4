/*
 * What millpond.h does with CUDA's streams, beside CUDA's own headers. Built with and without
 * CUDA_API_PER_THREAD_DEFAULT_STREAM, and linked to stand-ins that note the stream they are given.
 */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <millpond.h>

#if defined(CUDA_API_PER_THREAD_DEFAULT_STREAM)
#define DEFAULT_STREAM cudaStreamPerThread
#else
#define DEFAULT_STREAM NULL
#endif

millpond_status allocate_from_cpp(void **block, cudaStream_t stream);
millpond_status free_from_cpp(void *block, CUstream stream);

static millpond_stream received;

#define assert_passes(call, expected)                                                              \
    (received = MILLPOND_ANY_STREAM, (call), assert_ptr_equal(received, expected))

static void assert_every_call_passes(cudaStream_t given, CUstream expected)
{
    void *block = NULL;
    size_t pitch = 0;
    assert_passes(millpond_malloc(&block, 1, given), expected);
    assert_passes(millpond_malloc_pitch(&block, &pitch, 1, 1, given), expected);
    assert_passes(millpond_free(block, given), expected);
    assert_passes(millpond_host_free(block, given), expected);
    assert_passes(millpond_upload(block, block, 1, given), expected);
    assert_passes(millpond_download(block, block, 1, given), expected);
    assert_passes(millpond_upload_2d(block, 1, block, 1, 1, 1, given), expected);
    assert_passes(millpond_download_2d(block, 1, block, 1, 1, 1, given), expected);
    assert_passes(allocate_from_cpp(&block, given), expected);
    assert_passes(free_from_cpp(block, given), expected);
}

static void both_stream_types_are_millponds(void **state)
{
    (void)state;
    assert_true(__builtin_types_compatible_p(millpond_stream, cudaStream_t));
    assert_true(__builtin_types_compatible_p(millpond_stream, CUstream));
}

static void named_streams_pass_unchanged(void **state)
{
    cudaStream_t created = (cudaStream_t)state;
    assert_every_call_passes(created, created);
    assert_every_call_passes(cudaStreamLegacy, CU_STREAM_LEGACY);
    assert_every_call_passes(cudaStreamPerThread, CU_STREAM_PER_THREAD);
}

static void stream_zero_means_what_it_does_to_cuda(void **state)
{
    (void)state;
    assert_every_call_passes(NULL, DEFAULT_STREAM);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_stream_types_are_millponds),
        cmocka_unit_test(named_streams_pass_unchanged),
        cmocka_unit_test(stream_zero_means_what_it_does_to_cuda),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#undef millpond_malloc
#undef millpond_malloc_pitch
#undef millpond_free
#undef millpond_host_free
#undef millpond_upload
#undef millpond_download
#undef millpond_upload_2d
#undef millpond_download_2d

millpond_status millpond_malloc(void **ptr, size_t bytes, millpond_stream stream)
{
    (void)bytes;
    *ptr = NULL;
    received = stream;
    return MILLPOND_OK;
}

millpond_status millpond_malloc_pitch(void **ptr, size_t *pitch, size_t row_bytes, size_t rows,
                                      millpond_stream stream)
{
    *pitch = row_bytes;
    return millpond_malloc(ptr, row_bytes * rows, stream);
}

millpond_status millpond_free(void *ptr, millpond_stream stream)
{
    (void)ptr;
    received = stream;
    return MILLPOND_OK;
}

millpond_status millpond_host_free(void *ptr, millpond_stream stream)
{
    return millpond_free(ptr, stream);
}

millpond_status millpond_upload(void *device, const void *host, size_t bytes,
                                millpond_stream stream)
{
    (void)host, (void)bytes;
    return millpond_free(device, stream);
}

millpond_status millpond_download(void *host, const void *device, size_t bytes,
                                  millpond_stream stream)
{
    (void)device, (void)bytes;
    return millpond_free(host, stream);
}

millpond_status millpond_upload_2d(void *device, size_t device_pitch, const void *host,
                                   size_t host_pitch, size_t row_bytes, size_t rows,
                                   millpond_stream stream)
{
    (void)device_pitch, (void)host_pitch;
    return millpond_upload(device, host, row_bytes * rows, stream);
}

millpond_status millpond_download_2d(void *host, size_t host_pitch, const void *device,
                                     size_t device_pitch, size_t row_bytes, size_t rows,
                                     millpond_stream stream)
{
    (void)device_pitch, (void)host_pitch;
    return millpond_download(host, device, row_bytes * rows, stream);
}
