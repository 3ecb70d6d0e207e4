/* Faults in uploads and downloads. */
#include "fault.h"
#include "pageable.h"
#include "steps.h"

static void copy_rows(size_t row_bytes, size_t rows)
{
    fixture_enter_context();
    CUstream stream = stream_new();
    struct pageable host = pageable_new(rows * row_bytes);
    size_t pitch = 2 * row_bytes;
    void *device = block_new(rows * pitch, stream).ptr;
    if (attempt(
            millpond_upload_2d(device, pitch, host.source, row_bytes, row_bytes, rows, stream)) &&
        attempt(
            millpond_download_2d(host.target, row_bytes, device, pitch, row_bytes, rows, stream)))
        pageable_expect_round_trip(&host);
    expect(fault_has_struck() || stats_of(MILLPOND_HOST).held_bytes > 0, "nothing was staged");
    expect_ok(millpond_free(device, stream));
}

static void copy_in_one_chunk(void)
{
    copy_rows(ROW_BYTES, ROWS);
}

static void copy_more_than_the_buffer_holds(void)
{
    copy_rows(8193, 520);
}

/* A quarter of the limit is for staging. */
SWEEP_LIBRARY(copy_one_chunk, .play = copy_in_one_chunk, .variable = "MILLPOND_HOST_LIMIT=1M",
              .extras = WITH_STICKY_ERROR)
SWEEP_LIBRARY(copy_many_chunks, .play = copy_more_than_the_buffer_holds,
              .variable = "MILLPOND_HOST_LIMIT=16M")

static void copy_directly(void)
{
    fixture_enter_context();
    CUstream stream = stream_new();
    struct pageable host = pageable_new(MP_KIB);
    void *device = block_new(host.bytes, stream).ptr;
    keep_busy(stream);
    if (attempt(millpond_upload(device, host.source, host.bytes, stream)) &&
        attempt(millpond_download(host.target, device, host.bytes, stream)))
        pageable_expect_round_trip(&host);
    expect_ok(millpond_free(device, stream));
}

SWEEP_LIBRARY(copy_direct, .play = copy_directly)

static void copy_in_a_capture(void)
{
    fixture_enter_context();
    CUstream stream = stream_new();
    void *host = NULL;
    expect_ok(millpond_host_malloc(&host, MP_KIB, MILLPOND_HOST_UPLOAD_ONLY));
    struct block device = block_new(MP_KIB, stream);
    capture_begin(stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
    attempt(millpond_upload(device.ptr, host, MP_KIB, stream));
    struct graph graph = capture_end(stream);
    graph_launch(&graph, stream);
    graph_delete(&graph);
    block_free(device, stream);
    expect_ok(millpond_host_free(host, stream));
}

SWEEP_LIBRARY(copy_capture, .play = copy_in_a_capture, .variable = "MILLPOND_HOST_LIMIT=1M")
