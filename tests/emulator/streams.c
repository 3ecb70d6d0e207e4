/* Streams, events and contexts, as a real driver has them. */
#include "support.h"

static void a_busy_stream_holds_up_no_other(void **state)
{
    (void)state;
    close_gate(first);
    put(buffer, 1, first);
    put(buffer + 4, 2, second);
    assert_int_equal(get(buffer + 4, second), 2);
    GIVES(NOT_READY, cuda.cuStreamQuery(first));
    open_gates();
    assert_int_equal(get(buffer, first), 1);
}

static void block_on_flag(void *flag)
{
    await_flag(flag);
}

static void a_host_function_holds_up_only_its_stream(void **state)
{
    (void)state;
    static atomic_int released;
    OK(cuda.cuLaunchHostFunc(first, block_on_flag, &released));
    put(buffer, 2, second);
    assert_int_equal(get(buffer, second), 2);
    GIVES(NOT_READY, cuda.cuStreamQuery(first));
    set_flag(&released);
    OK(cuda.cuStreamSynchronize(first));
}

static void work_goes_on_without_further_calls(void **state)
{
    (void)state;
    static atomic_int reached;
    close_gate(first);
    OK(cuda.cuLaunchHostFunc(first, set_flag, &reached));
    assert_false(atomic_load(&reached));
    open_gates();
    await_flag(&reached);
}

static void one_stream_can_open_the_gate_of_another(void **state)
{
    (void)state;
    put(buffer, 0, first);
    OK(cuda.cuStreamSynchronize(first));
    OK(cuda.cuStreamWaitValue32_v2(first, buffer, 5, 0));
    GIVES(NOT_READY, cuda.cuStreamQuery(first));
    OK(cuda.cuStreamWriteValue32_v2(second, buffer, 6, 0));
    OK(cuda.cuStreamSynchronize(first));
}

static void a_handle_is_reused_while_its_work_runs(void **state)
{
    (void)state;
    unsigned long long old_id = stream_id(first);
    close_gate(first);
    put(buffer, 7, first);
    OK(cuda.cuEventRecord(event, first));
    OK(cuda.cuStreamDestroy_v2(first));
    CUstream successor = new_stream(CU_STREAM_NON_BLOCKING);
    assert_ptr_equal(successor, first);
    assert_int_not_equal(stream_id(successor), old_id);
    GIVES(NOT_READY, cuda.cuEventQuery(event));
    open_gates();
    OK(cuda.cuEventSynchronize(event));
    assert_int_equal(get(buffer, second), 7);
}

static void a_context_event_covers_destroyed_streams(void **state)
{
    (void)state;
    close_gate(first);
    OK(cuda.cuStreamDestroy_v2(first));
    OK(cuda.cuCtxRecordEvent(primary, event));
    GIVES(NOT_READY, cuda.cuEventQuery(event));
    open_gates();
    OK(cuda.cuEventSynchronize(event));
}

static void an_event_on_an_idle_stream_has_passed(void **state)
{
    (void)state;
    OK(cuda.cuEventRecord(event, first));
    OK(cuda.cuEventQuery(event));
}

static void blocking_streams_and_the_legacy_stream_wait_for_each_other(void **state)
{
    (void)state;
    CUstream blocking = new_stream(0);
    close_gate(blocking);
    put(buffer, 1, blocking);
    put(buffer, 2, NULL);
    put(buffer, 3, CU_STREAM_PER_THREAD);
    GIVES(NOT_READY, cuda.cuStreamQuery(NULL));
    GIVES(NOT_READY, cuda.cuStreamQuery(CU_STREAM_PER_THREAD));
    OK(cuda.cuStreamQuery(first));
    open_gates();
    assert_int_equal(get(buffer, CU_STREAM_PER_THREAD), 3);
}

static unsigned long long other_threads_id;

static CUresult identify_own_stream(void)
{
    return cuda.cuStreamGetId(CU_STREAM_PER_THREAD, &other_threads_id);
}

static void each_thread_has_its_own_stream(void **state)
{
    (void)state;
    unsigned long long own = stream_id(CU_STREAM_PER_THREAD);
    OK(on_another_thread(identify_own_stream));
    assert_int_not_equal(other_threads_id, own);
    assert_int_equal(stream_id(CU_STREAM_PER_THREAD), own);
    assert_int_equal(stream_id(NULL), stream_id(CU_STREAM_LEGACY));
    assert_int_not_equal(stream_id(NULL), own);
}

static void only_default_streams_need_a_current_context(void **state)
{
    (void)state;
    CUstreamCaptureStatus status;
    unsigned long long id = 0;
    CUcontext context = NULL;
    OK(cuda.cuCtxSetCurrent(NULL));
    GIVES(INVALID_CONTEXT, cuda.cuStreamIsCapturing(NULL, &status));
    GIVES(INVALID_CONTEXT, cuda.cuStreamGetId(NULL, &id));
    GIVES(INVALID_CONTEXT, cuda.cuStreamGetCtx(NULL, &context));
    OK(cuda.cuStreamIsCapturing(first, &status));
    OK(cuda.cuStreamGetId(first, &id));
    OK(cuda.cuStreamGetCtx(first, &context));
    OK(cuda.cuCtxGetId(context, &id));
    assert_ptr_equal(context, primary);
}

static void events_cross_contexts_only_in_waits(void **state)
{
    (void)state;
    CUcontext other = NULL;
    OK(cuda.cuCtxCreate_v2(&other, 0, 0));
    CUstream foreign = new_stream(CU_STREAM_NON_BLOCKING);
    GIVES(INVALID_HANDLE, cuda.cuEventRecord(event, foreign));
    OK(cuda.cuCtxPushCurrent_v2(primary));
    close_gate(first);
    OK(cuda.cuEventRecord(event, first));
    OK(cuda.cuCtxPopCurrent_v2(NULL));
    OK(cuda.cuStreamWaitEvent(foreign, event, 0));
    GIVES(NOT_READY, cuda.cuStreamQuery(foreign));
    open_gates();
    OK(cuda.cuStreamSynchronize(foreign));
    OK(cuda.cuCtxDestroy_v2(other));
    OK(cuda.cuCtxGetCurrent(&other));
    assert_ptr_equal(other, primary);
}

static void a_reset_keeps_the_handle_and_changes_the_ids(void **state)
{
    (void)state;
    unsigned long long old_id = 0;
    unsigned long long id = 0;
    unsigned long long old_legacy = stream_id(NULL);
    unsigned long long old_own = stream_id(CU_STREAM_PER_THREAD);
    OK(cuda.cuCtxGetId(primary, &old_id));
    OK(cuda.cuDevicePrimaryCtxReset_v2(0));

    CUdevice device = -1;
    unsigned flags = 0;
    int active = 1;
    GIVES(CONTEXT_IS_DESTROYED, cuda.cuCtxGetId(primary, &id));
    GIVES(CONTEXT_IS_DESTROYED, cuda.cuStreamGetId(NULL, &id));
    OK(cuda.cuCtxGetDevice(&device));
    OK(cuda.cuDevicePrimaryCtxGetState(0, &flags, &active));
    assert_false(active);

    CUcontext revived = NULL;
    OK(cuda.cuDevicePrimaryCtxRetain(&revived, 0));
    assert_ptr_equal(revived, primary);
    OK(cuda.cuCtxGetId(primary, &id));
    assert_int_not_equal(id, old_id);
    assert_int_not_equal(stream_id(NULL), old_legacy);
    assert_int_not_equal(stream_id(CU_STREAM_PER_THREAD), old_own);
    OK(cuda.cuDevicePrimaryCtxRelease(0));
}

static void results_have_names(void **state)
{
    (void)state;
    const char *words = NULL;
    OK(cuda.cuGetErrorName(CUDA_ERROR_OUT_OF_MEMORY, &words));
    assert_string_equal(words, "CUDA_ERROR_OUT_OF_MEMORY");
    OK(cuda.cuGetErrorString(CUDA_ERROR_OUT_OF_MEMORY, &words));
    assert_string_equal(words, "out of memory");
    GIVES(INVALID_VALUE, cuda.cuGetErrorName((CUresult)998, &words));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_busy_stream_holds_up_no_other),
        TEST(a_host_function_holds_up_only_its_stream),
        TEST(work_goes_on_without_further_calls),
        TEST(one_stream_can_open_the_gate_of_another),
        TEST(a_handle_is_reused_while_its_work_runs),
        TEST(a_context_event_covers_destroyed_streams),
        TEST(an_event_on_an_idle_stream_has_passed),
        TEST(blocking_streams_and_the_legacy_stream_wait_for_each_other),
        TEST(each_thread_has_its_own_stream),
        TEST(only_default_streams_need_a_current_context),
        TEST(events_cross_contexts_only_in_waits),
        TEST(a_reset_keeps_the_handle_and_changes_the_ids),
        TEST(results_have_names),
    };
    load_driver();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
