/* When a host block may be reused. */
#include "support.h"

#define BYTES (2 * MP_MIB)

/* An upload that the gate holds up, from a block that fills its slab. */
struct slow_upload {
    CUstream stream;
    unsigned char *host;
    struct block device;
};

static struct slow_upload prepare(CUstream stream)
{
    struct slow_upload upload = {stream, host_new_pinned(BYTES), block_new(BYTES, stream)};
    memset(upload.host, 20, BYTES);
    return upload;
}

static void queue_slowly(const struct slow_upload *upload)
{
    gate_hold(upload->stream);
    expect_ok(millpond_upload(upload->device.ptr, upload->host, BYTES, upload->stream));
}

static void overwrite_new_blocks(void)
{
    unsigned char *blocks[4];
    for (size_t i = 0; i < COUNT(blocks); i++)
        memset(blocks[i] = host_new_pinned(BYTES), 0xEE, BYTES);
    for (size_t i = 0; i < COUNT(blocks); i++)
        host_free(blocks[i], MILLPOND_ANY_STREAM);
}

static void expect_old_bytes(const struct slow_upload *upload)
{
    gate_open();
    expect(device_holds(upload->device.ptr, BYTES, 20, upload->stream), "the source was reused");
    block_free(upload->device, upload->stream);
}

TEST(case_20_a_freed_source_is_not_reused_before_its_upload)
{
    CUstream streams[] = {stream_new(), NULL, CU_STREAM_PER_THREAD};
    for (size_t i = 0; i < COUNT(streams); i++) {
        struct slow_upload upload = prepare(streams[i]);
        queue_slowly(&upload);
        host_free(upload.host, upload.stream);
        expect_equal(host_stats().pending_bytes, BYTES);
        overwrite_new_blocks();
        expect_old_bytes(&upload);
        expect_ok(millpond_trim(MILLPOND_HOST, 0));
    }
}

TEST(an_any_stream_free_covers_every_stream)
{
    struct slow_upload upload = prepare(stream_new());
    queue_slowly(&upload);
    host_free(upload.host, MILLPOND_ANY_STREAM);
    overwrite_new_blocks();
    expect_old_bytes(&upload);
}

TEST(a_finished_block_is_reused_without_the_driver)
{
    CUstream stream = stream_new();
    unsigned char *first = host_new_pinned(BYTES);
    host_free(first, stream);
    uint64_t calls = host_stats().driver_calls;
    for (int i = 0; i < 100; i++) {
        stream_finish(stream);
        unsigned char *again = host_new_pinned(BYTES);
        expect(again == first, "the block was not reused");
        host_free(again, stream);
    }
    expect_equal(host_stats().driver_calls, calls);
}

TEST(a_destroyed_streams_work_is_still_covered)
{
    struct slow_upload upload = prepare(stream_new());
    queue_slowly(&upload);
    host_free(upload.host, upload.stream);
    CUevent done = event_after(upload.stream);
    stream_delete(upload.stream);
    upload.stream = stream_new();
    host_free(host_new_pinned(BYTES), upload.stream);
    overwrite_new_blocks();
    expect_cuda(mp_cuda.stream_wait_event(upload.stream, done, 0));
    expect_cuda(mp_cuda.event_destroy(done));
    expect_old_bytes(&upload);
}

TEST(a_retained_block_waits_for_every_owner)
{
    CUstream other = stream_new();
    struct slow_upload upload = prepare(stream_new());
    expect_ok(millpond_retain(upload.host));
    queue_slowly(&upload);
    host_free(upload.host, upload.stream);
    expect_equal(host_stats().live_blocks, 1);
    host_free(upload.host, other);
    expect_equal(host_stats().live_blocks, 0);
    expect_status(millpond_retain(upload.host), MILLPOND_ERROR_INVALID_POINTER);
    overwrite_new_blocks();
    expect_old_bytes(&upload);
}

static void free_allocate_and_open_the_gate(void *argument)
{
    const struct slow_upload *upload = argument;
    host_free(upload->host, upload->stream);
    block_free(upload->device, upload->stream);
    block_free(block_new(64 * MP_MIB, upload->stream), upload->stream);
    for (millpond_host_use use = 0; use <= MILLPOND_HOST_ZERO_COPY; use++)
        host_free(host_new(8 * MP_MIB, use), use ? upload->stream : MILLPOND_ANY_STREAM);
    expect(stream_is_busy(upload->stream), "the stream has passed a closed gate");
    gate_open();
}

TEST(case_04_host_calls_finish_while_work_waits_for_the_host)
{
    struct slow_upload upload = prepare(stream_new());
    queue_slowly(&upload);
    thread_run(primary_context, free_allocate_and_open_the_gate, &upload);
}

static void free_on_the_default_stream(void *ptr)
{
    host_free(ptr, NULL);
    expect(current_context() == NULL, "a context has become current");
}

TEST(a_thread_without_a_context_frees_in_the_blocks)
{
    struct slow_upload upload = prepare(NULL);
    queue_slowly(&upload);
    thread_run(NULL, free_on_the_default_stream, upload.host);
    overwrite_new_blocks();
    expect_old_bytes(&upload);
}

TEST(a_default_stream_covers_the_current_context_too)
{
    CUcontext other = context_new(mp_cuda.device_count - 1);
    CUstream freed_on[] = {NULL, MILLPOND_ANY_STREAM};
    for (size_t i = 0; i < COUNT(freed_on); i++) {
        unsigned char *host = host_new_pinned(BYTES);
        use_context(other);
        gate_hold(NULL);
        host_free(host, freed_on[i]);
        use_context(primary_context);
        unsigned char *next = host_new_pinned(BYTES);
        expect(next != host, "the other context may still be using the block");
        gate_open();
        host_free(next, NULL);
        expect_ok(millpond_trim(MILLPOND_HOST, 0));
        expect_equal(host_stats().held_bytes, 0);
    }
    context_delete(other);
}

TEST(a_graph_keeps_the_host_block_that_its_capture_freed)
{
    skip_unless(can_launch_graphs());
    struct slow_upload upload = prepare(stream_new());
    capture_begin(upload.stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
    expect_ok(millpond_upload(upload.device.ptr, upload.host, BYTES, upload.stream));
    host_free(upload.host, upload.stream);
    overwrite_new_blocks();
    expect_ok(millpond_trim(MILLPOND_HOST, 0));
    struct graph graph = capture_end(upload.stream);

    expect_ok(millpond_trim(MILLPOND_HOST, 0));
    expect_equal(host_stats().pending_bytes, BYTES);
    overwrite_new_blocks();
    graph_launch(&graph, upload.stream);
    expect_old_bytes(&upload);
    graph_delete(&graph);
}

static void allocate_and_copy(void *unused)
{
    (void)unused;
    CUstream stream = stream_new();
    size_t sizes[] = {MP_KIB, 4 * MP_MIB};
    for (size_t i = 0; i < COUNT(sizes); i++) {
        struct block device = block_new(sizes[i], stream);
        unsigned char *host = memset(pageable_new(sizes[i]), 1, sizes[i]);
        expect_ok(millpond_upload(device.ptr, host, sizes[i], stream));
        expect_ok(millpond_download(host, device.ptr, sizes[i], stream));
        free(host);
        block_free(device, stream);
        host_free(host_new(sizes[i], MILLPOND_HOST_READ_WRITE), stream);
        host_free(host_new(sizes[i], MILLPOND_HOST_UPLOAD_ONLY), stream);
        host_stats();
    }
}

TEST(another_threads_capture_survives)
{
    skip_unless(can_capture());
    CUstream captured = stream_new();
    capture_begin(captured, CU_STREAM_CAPTURE_MODE_GLOBAL);
    thread_run(primary_context, allocate_and_copy, NULL);
    struct graph graph = capture_end(captured);
    graph_delete(&graph);
}

TEST(any_stream_frees_bound_what_is_pending)
{
    set_host_options((millpond_options){.host_kind = MILLPOND_KIND_PAGEABLE});
    CUstream stream = stream_new();
    gatekeeper_start(20);
    for (int i = 0; i < 64; i++) {
        gate_hold(stream);
        host_free(host_new(16 * MP_MIB, MILLPOND_HOST_READ_WRITE), MILLPOND_ANY_STREAM);
    }
    expect_at_most(host_stats().peak_held_bytes, 256 * MP_MIB);
}

TEST(frees_alone_keep_the_events_few)
{
    skip_unless(on_emulator());
    static unsigned char *blocks[2000];
    CUstream stream = stream_new();
    for (size_t i = 0; i < COUNT(blocks); i++)
        blocks[i] = host_new_pinned(1);
    uint64_t events = emulator.live("events");
    for (size_t i = 0; i < COUNT(blocks); i++)
        host_free(blocks[i], stream);
    expect_at_most(emulator.live("events"), events + 100);
}
