/* The race detector: what it must report on every run, and what it must not. */
#include "support.h"

#include <malloc.h>

static void copy(CUdeviceptr target, CUdeviceptr source, CUstream stream)
{
    OK(cuda.cuMemcpyDtoDAsync_v2(target, source, 4, stream));
}

static void writes_race_even_if_the_first_has_finished(void **state)
{
    (void)state;
    put(buffer, 1, first);
    put(buffer, 2, second);
    expect_violation("cuMemsetD32Async: race");
}

static void reads_race_with_writes_but_not_with_reads(void **state)
{
    (void)state;
    copy(buffer + 64, buffer, first);
    copy(buffer + 128, buffer, second);
    put(buffer, 1, second);
    expect_violation("is not ordered after a read");
    copy(buffer + 192, buffer, first);
    expect_violation("is not ordered after a write");
}

static void only_shared_bytes_race(void **state)
{
    (void)state;
    OK(cuda.cuMemsetD8Async(buffer, 1, 101, first));
    OK(cuda.cuMemsetD8Async(buffer + 101, 1, 100, second));
    OK(cuda.cuMemsetD8Async(buffer + 100, 1, 1, second));
    expect_violation("race");
}

static void fences_order_through_a_stream_that_is_gone(void **state)
{
    (void)state;
    CUstream between = new_stream(CU_STREAM_NON_BLOCKING);
    put(buffer, 1, first);
    fence(first, between);
    fence(between, second);
    OK(cuda.cuStreamDestroy_v2(between));
    put(buffer, 2, second);
    assert_int_equal(get(buffer, second), 2);
}

static void a_fence_covers_only_earlier_work(void **state)
{
    (void)state;
    fence(first, second);
    put(buffer, 1, first);
    put(buffer, 2, second);
    expect_violation("race");
}

static void what_the_host_has_seen_is_ordered(void **state)
{
    (void)state;
    put(buffer, 1, first);
    OK(cuda.cuStreamQuery(first));
    put(buffer, 2, second);
    OK(cuda.cuEventRecord(event, second));
    OK(cuda.cuEventQuery(event));
    put(buffer, 3, first);
    OK(cuda.cuCtxSynchronize());
    put(buffer, 4, second);
    OK(cuda.cuMemFree_v2(allocate(1)));
    assert_int_equal(get(buffer, first), 4);
}

static void a_query_that_fails_orders_nothing(void **state)
{
    (void)state;
    put(buffer, 1, first);
    close_gate(first);
    GIVES(NOT_READY, cuda.cuStreamQuery(first));
    put(buffer, 2, second);
    expect_violation("race");
}

static void a_reused_handle_is_another_stream(void **state)
{
    (void)state;
    put(buffer, 1, first);
    OK(cuda.cuStreamDestroy_v2(first));
    put(buffer, 2, new_stream(CU_STREAM_NON_BLOCKING));
    expect_violation("race");
}

static void the_legacy_stream_orders_only_blocking_streams(void **state)
{
    (void)state;
    CUstream blocking = new_stream(0);
    put(buffer, 1, blocking);
    OK(cuda.cuStreamDestroy_v2(blocking));
    put(buffer, 2, NULL);
    put(buffer, 3, CU_STREAM_PER_THREAD);
    put(buffer, 4, first);
    expect_violation("race");
}

static void pinned_memory_races_too(void **state)
{
    (void)state;
    void *pinned = allocate_pinned(4);
    OK(cuda.cuMemcpyHtoDAsync_v2(buffer, pinned, 4, first));
    OK(cuda.cuMemcpyDtoHAsync_v2(pinned, buffer + 4, 4, second));
    expect_violation("race");
}

static void aliases_race(void **state)
{
    (void)state;
    CUdeviceptr address = reserve(2 * PAGE_BYTES);
    CUmemGenericAllocationHandle page = new_page(PAGE_BYTES);
    map(address, page);
    map(address + PAGE_BYTES, page);
    put(address, 1, first);
    put(address + PAGE_BYTES, 2, second);
    expect_violation("race");
}

static void an_unmap_must_follow_the_work_on_its_own_address(void **state)
{
    (void)state;
    CUdeviceptr old = reserve(2 * PAGE_BYTES);
    CUdeviceptr moved = old + PAGE_BYTES;
    CUmemGenericAllocationHandle page = new_page(PAGE_BYTES);
    map(old, page);
    map(moved, page);
    put(old, 1, first);
    fence(first, second);
    close_gate(second);
    put(moved, 2, second);
    OK(cuda.cuEventQuery(event));
    OK(cuda.cuMemUnmap(old, PAGE_BYTES));
    OK(cuda.cuMemUnmap(moved, PAGE_BYTES));
    expect_violation("cuMemUnmap: unordered work");
}

static void a_stream_ordered_free_must_follow_all_work(void **state)
{
    (void)state;
    put(buffer, 1, first);
    OK(cuda.cuMemFreeAsync(buffer, second));
    expect_violation("cuMemFreeAsync: unordered work");
}

static void work_needs_mapped_and_accessible_addresses(void **state)
{
    (void)state;
    CUdeviceptr address = reserve(2 * PAGE_BYTES);
    GIVES(INVALID_VALUE, cuda.cuMemsetD8Async(address, 0, 1, first));
    expect_violation("not mapped");
    OK(cuda.cuMemMap(address, PAGE_BYTES, 0, new_page(PAGE_BYTES), 0));
    GIVES(INVALID_VALUE, cuda.cuMemsetD8Async(address, 0, 1, first));
    expect_violation("no write access");
    GIVES(INVALID_VALUE, cuda.cuMemsetD8Async(buffer, 0, PAGE_BYTES + 1, first));
    expect_violation("not mapped");
    GIVES(INVALID_VALUE, cuda.cuMemsetD8Async(buffer + 1, 0, SIZE_MAX, first));
    expect_violation("not mapped");
}

static void a_launch_is_work_on_its_stream(void **state)
{
    (void)state;
    OK(cuda.cuStreamBeginCapture_v2(first, CU_STREAM_CAPTURE_MODE_GLOBAL));
    put(buffer, 1, first);
    CUgraphExec executable = instantiate(first);
    OK(cuda.cuGraphLaunch(executable, first));
    OK(cuda.cuGraphLaunch(executable, second));
    put(buffer, 2, second);
    put(buffer, 3, first);
    expect_violation("race");

    OK(cuda.cuMemFree_v2(buffer));
    GIVES(ILLEGAL_ADDRESS, cuda.cuGraphLaunch(executable, first));
    expect_violation("not mapped");
    OK(cuda.cuGraphExecDestroy(executable));
}

/* A graph that writes the buffer, and holds a user object whose destructor sets the flag. */
static CUgraphExec graph_with_object(CUuserObject *object, atomic_int *destroyed)
{
    CUstreamCaptureStatus status;
    CUgraph graph = NULL;
    OK(cuda.cuStreamBeginCapture_v2(first, CU_STREAM_CAPTURE_MODE_GLOBAL));
    put(buffer, 1, first);
    OK(cuda.cuStreamGetCaptureInfo_v2(first, &status, NULL, &graph, NULL, NULL));
    OK(cuda.cuUserObjectCreate(object, destroyed, set_flag, 1, CU_USER_OBJECT_NO_DESTRUCTOR_SYNC));
    OK(cuda.cuGraphRetainUserObject(graph, *object, 1, CU_GRAPH_USER_OBJECT_MOVE));
    return instantiate(first);
}

static void a_destructor_shows_that_the_launches_have_finished(void **state)
{
    (void)state;
    static atomic_int destroyed;
    CUuserObject object = NULL;
    CUgraphExec executable = graph_with_object(&object, &destroyed);
    uint64_t before = controls.violations();
    OK(cuda.cuGraphLaunch(executable, first));
    close_gate(first);
    OK(cuda.cuGraphLaunch(executable, first));
    put(buffer + 4, 1, first);
    OK(cuda.cuGraphExecDestroy(executable));
    open_gates();
    await_flag(&destroyed);

    put(buffer, 2, second);
    assert_int_equal(controls.violations(), before);
    /* It says nothing of what followed the launches. */
    put(buffer + 4, 2, second);
    expect_violation("race");
}

static void a_destroyed_graph_orders_nothing_while_its_object_lives(void **state)
{
    (void)state;
    static atomic_int destroyed;
    CUuserObject object = NULL;
    CUgraphExec executable = graph_with_object(&object, &destroyed);
    OK(cuda.cuUserObjectRetain(object, 1));
    OK(cuda.cuGraphLaunch(executable, first));
    OK(cuda.cuGraphExecDestroy(executable));
    put(buffer, 2, second);
    expect_violation("race");
    OK(cuda.cuUserObjectRelease(object, 1));
    await_flag(&destroyed);
}

static void parallel_branches_race(void **state)
{
    (void)state;
    OK(cuda.cuStreamBeginCapture_v2(first, CU_STREAM_CAPTURE_MODE_GLOBAL));
    fence(first, second);
    put(buffer, 1, first);
    put(buffer, 2, second);
    fence(second, first);
    CUgraphExec executable = instantiate(first);
    OK(cuda.cuGraphLaunch(executable, first));
    expect_violation("cuGraphLaunch: race");
    OK(cuda.cuGraphExecDestroy(executable));
}

static void a_dropped_fence_is_a_race(void **state)
{
    (void)state;
    const char *const calls[] = {"cuEventRecord", "cuStreamWaitEvent"};
    for (size_t i = 0; i < 2; i++) {
        put(buffer + 4 * i, 1, first);
        controls.drop_ordering(calls[i]);
        fence(first, second);
        controls.drop_ordering(NULL);
        put(buffer + 4 * i, 2, second);
        expect_violation("race");
    }
    put(buffer + 64, 1, first);
    controls.drop_ordering("cuCtxRecordEvent");
    OK(cuda.cuCtxRecordEvent(primary, event));
    controls.drop_ordering(NULL);
    OK(cuda.cuEventSynchronize(event));
    put(buffer + 64, 2, second);
    expect_violation("race");
}

static void a_sweep_keeps_what_can_still_race(void **state)
{
    (void)state;
    put(buffer, 1, first);
    for (size_t i = 1; i < 1000; i++) {
        put(buffer + 4 * i, 1, second);
        OK(cuda.cuStreamQuery(second));
    }
    put(buffer, 2, second);
    expect_violation("race");
}

static void chain_short_streams(int count)
{
    for (int i = 0; i < count; i++) {
        CUstream stream = new_stream(CU_STREAM_NON_BLOCKING);
        fence(first, stream);
        put(buffer, 1, stream);
        fence(stream, first);
        OK(cuda.cuStreamDestroy_v2(stream));
    }
}

/* 0 under a sanitizer, whose allocator is its own. */
static size_t heap_bytes(void)
{
#if defined(_WIN32)
    return windows_heap_bytes();
#elif __GLIBC_PREREQ(2, 33)
    return mallinfo2().uordblks;
#else
    return (size_t)mallinfo().uordblks;
#endif
}

static void dead_streams_are_forgotten_without_false_reports(void **state)
{
    (void)state;
    chain_short_streams(1500);
    size_t before = heap_bytes();
    chain_short_streams(1500);
    assert_true(heap_bytes() <= before + 4096);
    put(buffer, 2, second);
    expect_violation("race");
}

static CUresult copy_column(size_t x, CUmemorytype source_type, CUstream stream)
{
    CUDA_MEMCPY2D copy = {.srcMemoryType = source_type,
                          .srcDevice = buffer + MIB,
                          .srcPitch = 16,
                          .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                          .dstDevice = buffer,
                          .dstXInBytes = x,
                          .dstPitch = 32,
                          .WidthInBytes = 16,
                          .Height = MIB / 32};
    return cuda.cuMemcpy2DAsync_v2(&copy, stream);
}

static void rows_race_only_where_they_overlap(void **state)
{
    (void)state;
    GIVES(INVALID_VALUE, copy_column(0, CU_MEMORYTYPE_ARRAY, first));
    uint64_t before = controls.violations();
    OK(copy_column(0, CU_MEMORYTYPE_DEVICE, first));
    OK(copy_column(16, CU_MEMORYTYPE_DEVICE, second));
    assert_int_equal(controls.violations(), before);
    OK(copy_column(1, CU_MEMORYTYPE_DEVICE, first));
    expect_violation("race");
}

static void registered_memory_races_until_it_is_registered_anew(void **state)
{
    (void)state;
    uint64_t before = controls.live("pinned");
    void *host = new_registered(MIB);
    assert_int_equal(controls.live("pinned"), before + 1);
    put((uintptr_t)host, 1, first);
    put((uintptr_t)host, 2, second);
    expect_violation("race");
    OK(cuda.cuMemHostUnregister(host));
    OK(cuda.cuMemHostRegister_v2(host, MIB, 0));
    put((uintptr_t)host, 3, first);
    free_registered(host, MIB);
    assert_int_equal(controls.live("pinned"), before);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(writes_race_even_if_the_first_has_finished),
        TEST(reads_race_with_writes_but_not_with_reads),
        TEST(only_shared_bytes_race),
        TEST(fences_order_through_a_stream_that_is_gone),
        TEST(a_fence_covers_only_earlier_work),
        TEST(what_the_host_has_seen_is_ordered),
        TEST(a_query_that_fails_orders_nothing),
        TEST(a_reused_handle_is_another_stream),
        TEST(the_legacy_stream_orders_only_blocking_streams),
        TEST(pinned_memory_races_too),
        TEST(aliases_race),
        TEST(an_unmap_must_follow_the_work_on_its_own_address),
        TEST(a_stream_ordered_free_must_follow_all_work),
        TEST(work_needs_mapped_and_accessible_addresses),
        TEST(a_launch_is_work_on_its_stream),
        TEST(a_destructor_shows_that_the_launches_have_finished),
        TEST(a_destroyed_graph_orders_nothing_while_its_object_lives),
        TEST(parallel_branches_race),
        TEST(a_dropped_fence_is_a_race),
        TEST(a_sweep_keeps_what_can_still_race),
        TEST(dead_streams_are_forgotten_without_false_reports),
        TEST(rows_race_only_where_they_overlap),
        TEST(registered_memory_races_until_it_is_registered_anew),
    };
    load_driver();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
