/* Captures, and what destroys them, as a real driver has it. */
#include "support.h"

#define GLOBAL CU_STREAM_CAPTURE_MODE_GLOBAL
#define THREAD_LOCAL CU_STREAM_CAPTURE_MODE_THREAD_LOCAL
#define RELAXED CU_STREAM_CAPTURE_MODE_RELAXED

static const CUstreamCaptureMode modes[] = {GLOBAL, THREAD_LOCAL, RELAXED};

static void begin(CUstream stream, CUstreamCaptureMode mode)
{
    OK(cuda.cuStreamBeginCapture_v2(stream, mode));
}

static CUresult end(CUstream stream)
{
    CUgraph graph = NULL;
    CUresult result = cuda.cuStreamEndCapture(stream, &graph);
    if (graph)
        OK(cuda.cuGraphDestroy(graph));
    return result;
}

static CUstreamCaptureStatus status_of(CUstream stream)
{
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    OK(cuda.cuStreamIsCapturing(stream, &status));
    return status;
}

static void captured_work_runs_at_each_launch(void **state)
{
    (void)state;
    put(buffer, 1, first);
    OK(cuda.cuStreamSynchronize(first));
    begin(first, GLOBAL);
    put(buffer, 2, first);
    CUgraphExec executable = instantiate(first);
    for (int launch = 0; launch < 2; launch++) {
        assert_int_equal(get(buffer, second), 1);
        OK(cuda.cuGraphLaunch(executable, second));
        assert_int_equal(get(buffer, second), 2);
        put(buffer, 1, second);
    }
    OK(cuda.cuGraphExecDestroy(executable));
}

static void asking_for_the_id_destroys_a_capture(void **state)
{
    (void)state;
    unsigned long long id = 0;
    CUcontext context = NULL;
    begin(first, RELAXED);
    OK(cuda.cuStreamGetCtx(first, &context));
    GIVES(STREAM_CAPTURE_UNSUPPORTED, cuda.cuStreamGetId(first, &id));
    GIVES(STREAM_CAPTURE_INVALIDATED, cuda.cuStreamGetCtx(first, &context));

    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    cuuint64_t capture_id = 0;
    OK(cuda.cuStreamGetCaptureInfo_v2(first, &status, &capture_id, NULL, NULL, NULL));
    assert_int_equal(status, CU_STREAM_CAPTURE_STATUS_INVALIDATED);
    assert_int_equal(capture_id, 0);
    GIVES(STREAM_CAPTURE_INVALIDATED, end(first));
}

static CUresult record_context(void)
{
    return cuda.cuCtxRecordEvent(primary, event);
}

static CUresult synchronize_context(void)
{
    return cuda.cuCtxSynchronize();
}

static CUresult query_stream(void)
{
    return cuda.cuStreamQuery(first);
}

static void some_calls_destroy_even_a_relaxed_capture(void **state)
{
    (void)state;
    CUresult (*const calls[])(void) = {record_context, synchronize_context, query_stream};
    for (size_t i = 0; i < 3; i++) {
        begin(first, RELAXED);
        assert_int_not_equal(on_another_thread(calls[i]), CUDA_SUCCESS);
        GIVES(STREAM_CAPTURE_INVALIDATED, end(first));
    }
}

static CUresult query_event(void)
{
    return cuda.cuEventQuery(event);
}

static CUresult query_event_relaxed(void)
{
    CUstreamCaptureMode mode = RELAXED;
    cuda.cuThreadExchangeStreamCaptureMode(&mode);
    return query_event();
}

static void an_event_query_destroys_only_a_global_capture_of_another_thread(void **state)
{
    (void)state;
    OK(cuda.cuEventRecord(event, second));
    for (size_t i = 0; i < 3; i++) {
        begin(first, modes[i]);
        OK(on_another_thread(query_event_relaxed));
        assert_int_equal(on_another_thread(query_event) != CUDA_SUCCESS, modes[i] == GLOBAL);
        assert_int_equal(end(first) != CUDA_SUCCESS, modes[i] == GLOBAL);
    }
}

static void allocating_destroys_an_own_capture_that_is_not_relaxed(void **state)
{
    (void)state;
    for (size_t i = 0; i < 3; i++) {
        CUdeviceptr address = 0;
        begin(first, modes[i]);
        assert_int_equal(cuda.cuMemAlloc_v2(&address, MIB) == CUDA_SUCCESS, modes[i] == RELAXED);
        assert_int_equal(end(first) == CUDA_SUCCESS, modes[i] == RELAXED);
    }
}

static void a_relaxed_thread_may_make_unsafe_calls(void **state)
{
    (void)state;
    OK(cuda.cuEventRecord(event, first));
    begin(first, GLOBAL);
    CUstreamCaptureMode mode = RELAXED;
    OK(cuda.cuThreadExchangeStreamCaptureMode(&mode));
    assert_int_equal(mode, GLOBAL);
    OK(cuda.cuEventQuery(event));
    OK(cuda.cuEventSynchronize(event));
    OK(cuda.cuMemFree_v2(allocate(MIB)));
    OK(cuda.cuMemRelease(new_page(PAGE_BYTES)));
    OK(cuda.cuThreadExchangeStreamCaptureMode(&mode));
    OK(end(first));
}

static void the_legacy_stream_conflicts_with_blocking_captures(void **state)
{
    (void)state;
    CUstreamCaptureStatus status;
    unsigned long long id = 0;
    CUcontext context = NULL;
    CUstream blocking = new_stream(0);
    begin(blocking, RELAXED);
    GIVES(STREAM_CAPTURE_IMPLICIT, cuda.cuStreamIsCapturing(NULL, &status));
    OK(cuda.cuStreamGetId(CU_STREAM_PER_THREAD, &id));
    OK(end(blocking));

    begin(blocking, RELAXED);
    GIVES(STREAM_CAPTURE_IMPLICIT, cuda.cuStreamGetId(NULL, &id));
    GIVES(STREAM_CAPTURE_INVALIDATED, end(blocking));
    begin(blocking, RELAXED);
    GIVES(STREAM_CAPTURE_IMPLICIT, cuda.cuStreamGetCtx(NULL, &context));
    GIVES(STREAM_CAPTURE_INVALIDATED, end(blocking));
    begin(blocking, RELAXED);
    GIVES(STREAM_CAPTURE_IMPLICIT, cuda.cuEventRecord(event, NULL));
    GIVES(STREAM_CAPTURE_INVALIDATED, end(blocking));

    begin(first, RELAXED);
    OK(cuda.cuEventRecord(event, NULL));
    OK(end(first));
}

static void a_witness_sees_the_capture_end_and_adds_no_node(void **state)
{
    (void)state;
    for (size_t i = 0; i < 3; i++) {
        begin(first, modes[i]);
        put(buffer, 1, first);
        fence(first, second);
        assert_int_equal(status_of(second), CU_STREAM_CAPTURE_STATUS_ACTIVE);
        CUgraph graph = NULL;
        size_t nodes = 0;
        OK(cuda.cuStreamEndCapture(first, &graph));
        assert_int_equal(status_of(second), CU_STREAM_CAPTURE_STATUS_NONE);
        OK(cuda.cuGraphGetNodes(graph, NULL, &nodes));
        assert_int_equal(nodes, 1);
        OK(cuda.cuGraphDestroy(graph));
    }
}

static void a_witness_sees_a_capture_fail(void **state)
{
    (void)state;
    begin(first, RELAXED);
    fence(first, second);
    assert_int_not_equal(query_stream(), CUDA_SUCCESS);
    assert_int_equal(status_of(second), CU_STREAM_CAPTURE_STATUS_INVALIDATED);
    GIVES(STREAM_CAPTURE_INVALIDATED, end(first));
    assert_int_equal(status_of(second), CU_STREAM_CAPTURE_STATUS_NONE);
}

static void a_captured_event_is_useless_until_recorded_again(void **state)
{
    (void)state;
    begin(first, RELAXED);
    OK(cuda.cuEventRecord(event, first));
    OK(end(first));
    GIVES(INVALID_VALUE, cuda.cuEventQuery(event));
    OK(cuda.cuEventRecord(event, first));
    OK(cuda.cuEventQuery(event));
}

static void a_fork_with_work_must_join(void **state)
{
    (void)state;
    begin(first, RELAXED);
    fence(first, second);
    put(buffer, 1, second);
    GIVES(STREAM_CAPTURE_UNJOINED, end(first));
}

static void a_joined_fork_can_be_destroyed_and_its_handle_fork_again(void **state)
{
    (void)state;
    begin(first, RELAXED);
    for (uint32_t word = 1; word <= 2; word++) {
        CUstream fork = new_stream(CU_STREAM_NON_BLOCKING);
        assert_int_equal(status_of(fork), CU_STREAM_CAPTURE_STATUS_NONE);
        fence(first, fork);
        put(buffer, word, fork);
        fence(fork, first);
        OK(cuda.cuStreamDestroy_v2(fork));
    }
    CUgraphExec executable = instantiate(first);
    OK(cuda.cuGraphLaunch(executable, first));
    assert_int_equal(get(buffer, first), 2);
    OK(cuda.cuGraphExecDestroy(executable));
}

static void a_user_object_outlives_graph_executable_and_launch(void **state)
{
    (void)state;
    static atomic_int destroyed;
    CUstreamCaptureStatus status;
    CUgraph graph = NULL;
    CUuserObject object = NULL;
    begin(first, RELAXED);
    put(buffer, 1, first);
    OK(cuda.cuStreamGetCaptureInfo_v2(first, &status, NULL, &graph, NULL, NULL));
    OK(cuda.cuUserObjectCreate(&object, &destroyed, set_flag, 1,
                               CU_USER_OBJECT_NO_DESTRUCTOR_SYNC));
    OK(cuda.cuGraphRetainUserObject(graph, object, 1, CU_GRAPH_USER_OBJECT_MOVE));
    CUgraphExec executable = instantiate(first);

    close_gate(first);
    OK(cuda.cuGraphLaunch(executable, first));
    OK(cuda.cuGraphExecDestroy(executable));
    /* A host function gives a destructor that came too early the time to show itself. */
    static atomic_int later;
    OK(cuda.cuLaunchHostFunc(second, set_flag, &later));
    OK(cuda.cuStreamSynchronize(second));
    assert_false(atomic_load(&destroyed));
    open_gates();
    OK(cuda.cuStreamSynchronize(first));
    await_flag(&destroyed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(captured_work_runs_at_each_launch),
        TEST(asking_for_the_id_destroys_a_capture),
        TEST(some_calls_destroy_even_a_relaxed_capture),
        TEST(an_event_query_destroys_only_a_global_capture_of_another_thread),
        TEST(allocating_destroys_an_own_capture_that_is_not_relaxed),
        TEST(a_relaxed_thread_may_make_unsafe_calls),
        TEST(the_legacy_stream_conflicts_with_blocking_captures),
        TEST(a_witness_sees_the_capture_end_and_adds_no_node),
        TEST(a_witness_sees_a_capture_fail),
        TEST(a_captured_event_is_useless_until_recorded_again),
        TEST(a_fork_with_work_must_join),
        TEST(a_joined_fork_can_be_destroyed_and_its_handle_fork_again),
        TEST(a_user_object_outlives_graph_executable_and_launch),
    };
    load_driver();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
