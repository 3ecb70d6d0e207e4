/* The test controls, the misuses that count as violations, and memory that costs nothing. */
#include "support.h"

#include <pthread.h>
#include <string.h>

#if !defined(_WIN32)
#include <sys/wait.h>
#include <unistd.h>
#endif

static void calls_are_counted(void **state)
{
    (void)state;
    uint64_t all = controls.calls(NULL);
    uint64_t queries = controls.calls("cuStreamQuery");
    OK(cuda.cuStreamQuery(first));
    OK(cuda.cuEventQuery(event));
    assert_int_equal(controls.calls("cuStreamQuery"), queries + 1);
    assert_int_equal(controls.calls(NULL), all + 2);
}

static void a_misspelt_name_is_a_violation(void **state)
{
    (void)state;
    controls.calls("cuMemAlloc");
    expect_violation("cuMemAlloc");
    controls.live("event");
    expect_violation("event");
    controls.drop_ordering("cuMemMap");
    expect_violation("cuMemMap");
}

static void the_nth_call_of_a_symbol_fails_once(void **state)
{
    (void)state;
    CUdeviceptr address = 0;
    uint64_t before = controls.live("allocations");
    controls.inject("cuMemAlloc_v2", 2, CUDA_ERROR_OUT_OF_MEMORY, 0);
    OK(cuda.cuStreamQuery(first));
    OK(cuda.cuMemAlloc_v2(&address, 1));
    GIVES(OUT_OF_MEMORY, cuda.cuMemAlloc_v2(&address, 1));
    OK(cuda.cuMemAlloc_v2(&address, 1));
    assert_int_equal(controls.live("allocations"), before + 2);
}

static void a_lasting_failure_lasts_until_cleared(void **state)
{
    (void)state;
    controls.inject(NULL, 2, CUDA_ERROR_UNKNOWN, 1);
    OK(cuda.cuStreamQuery(first));
    GIVES(UNKNOWN, cuda.cuEventQuery(event));
    GIVES(UNKNOWN, cuda.cuStreamQuery(first));
    controls.inject(NULL, 0, 0, 0);
    OK(cuda.cuStreamQuery(first));
}

static void objects_are_counted_until_their_context_ends(void **state)
{
    (void)state;
    const char *const kinds[] = {"events", "streams", "contexts", "allocations", "pinned"};
    const uint64_t counts[] = {1, 2, 1, 1, 1};
    for (size_t i = 0; i < 5; i++)
        assert_int_equal(controls.live(kinds[i]), counts[i]);
    OK(cuda.cuDevicePrimaryCtxReset_v2(0));
    for (size_t i = 0; i < 5; i++)
        assert_int_equal(controls.live(kinds[i]), 0);
}

static void terabytes_of_fills_cost_nothing(void **state)
{
    (void)state;
    assert_int_equal(free_bytes(), 80 * GIB - 526 * MIB - PAGE_BYTES);
    const size_t bytes = 64 * GIB;
    CUdeviceptr address = reserve(4096 * GIB);
    CUmemGenericAllocationHandle page = new_page(bytes);
    OK(cuda.cuMemMap(address, bytes, 0, page, 0));
    OK(grant(address, bytes, 0));
    OK(cuda.cuMemRelease(page));
    for (uint32_t word = 0; word < 100; word++) {
        OK(cuda.cuMemsetD32Async(address, word, bytes / 8, first));
        OK(cuda.cuMemcpyDtoDAsync_v2(address + bytes / 2, address, bytes / 2, first));
        assert_int_equal(get(address + bytes - 4, first), word);
    }
    const char *const kinds[] = {"pages", "mappings", "reservations"};
    for (size_t i = 0; i < 3; i++)
        assert_int_equal(controls.live(kinds[i]), 1);
    OK(cuda.cuMemUnmap(address, bytes));
    OK(cuda.cuMemAddressFree(address, 4096 * GIB));
    for (size_t i = 0; i < 3; i++)
        assert_int_equal(controls.live(kinds[i]), 0);
}

static void naming_a_destroyed_object_is_a_violation(void **state)
{
    (void)state;
    OK(cuda.cuStreamDestroy_v2(first));
    GIVES(INVALID_HANDLE, cuda.cuEventRecord(event, first));
    expect_violation("cuEventRecord: stream");

    CUevent successor = NULL;
    OK(cuda.cuEventDestroy_v2(event));
    OK(cuda.cuEventCreate(&successor, 0));
    GIVES(INVALID_HANDLE, cuda.cuEventQuery(event));
    expect_violation("cuEventQuery: event");

    CUcontext context = NULL;
    OK(cuda.cuCtxCreate_v2(&context, 0, 0));
    OK(cuda.cuCtxDestroy_v2(context));
    GIVES(CONTEXT_IS_DESTROYED, cuda.cuCtxPushCurrent_v2(context));
    expect_violation("context");

    GIVES(INVALID_HANDLE, cuda.cuStreamQuery((CUstream)&context));
    expect_violation("never existed");
}

static void call_the_driver(void *result)
{
    atomic_store((atomic_int *)result, (int)cuda.cuStreamQuery(second));
}

static void callbacks_may_not_call_the_driver(void **state)
{
    (void)state;
    static atomic_int results[2];
    OK(cuda.cuLaunchHostFunc(first, call_the_driver, &results[0]));
    await_flag(&results[0]);
    GIVES(NOT_PERMITTED, atomic_load(&results[0]));
    expect_violation("host function");

    CUuserObject object = NULL;
    OK(cuda.cuUserObjectCreate(&object, &results[1], call_the_driver, 1,
                               CU_USER_OBJECT_NO_DESTRUCTOR_SYNC));
    OK(cuda.cuUserObjectRelease(object, 1));
    await_flag(&results[1]);
    expect_violation("destructor");
}

static atomic_int arrivals;
static atomic_int all_arrived;

static void meet_the_others(void *count)
{
    if (atomic_fetch_add(&arrivals, 1) + 1 == *(int *)count)
        atomic_store(&all_arrived, 1);
    await_flag(&all_arrived);
}

static void host_functions_of_different_streams_run_at_once(void **state)
{
    (void)state;
    int count = 12;
    for (int i = 0; i < count; i++)
        OK(cuda.cuLaunchHostFunc(new_stream(CU_STREAM_NON_BLOCKING), meet_the_others, &count));
    OK(cuda.cuCtxSynchronize());
    assert_int_equal(atomic_load(&arrivals), count);
}

enum {
    CHURNING_THREADS = 4,
    CHURN_ROUNDS = 2000
};

static void do_nothing(void *unused)
{
    (void)unused;
}

/* Passes one word along a chain of short-lived streams. Returns NULL on any failure. */
static void *churn(void *slot)
{
    uint32_t *word = slot;
    CUdeviceptr address = buffer + (uintptr_t)slot % 4096;
    CUevent link = NULL;
    int failures = cuda.cuCtxSetCurrent(primary) || cuda.cuEventCreate(&link, 0);
    for (uint32_t round = 1; round <= CHURN_ROUNDS; round++) {
        CUstream stream = NULL;
        failures += cuda.cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING) ||
                    cuda.cuStreamWaitEvent(stream, link, 0) ||
                    cuda.cuLaunchHostFunc(stream, do_nothing, NULL) ||
                    cuda.cuMemsetD32Async(address, round, 1, stream) ||
                    cuda.cuMemcpyDtoHAsync_v2(word, address, sizeof *word, stream) ||
                    cuda.cuEventRecord(link, stream) || cuda.cuStreamDestroy_v2(stream);
        if (round % 100 == 0)
            failures += cuda.cuEventSynchronize(link) || *word != round;
    }
    return failures == 0 ? slot : NULL;
}

static void threads_share_the_driver(void **state)
{
    (void)state;
    uint32_t *words = allocate_pinned(CHURNING_THREADS * sizeof *words);
    pthread_t threads[CHURNING_THREADS];
    for (size_t i = 0; i < CHURNING_THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, churn, &words[i]), 0);
    for (size_t i = 0; i < CHURNING_THREADS; i++) {
        void *outcome = NULL;
        assert_int_equal(pthread_join(threads[i], &outcome), 0);
        assert_non_null(outcome);
    }
}

static void a_plain_store_opens_a_gate(void **state)
{
    (void)state;
    volatile uint32_t *flag = allocate_pinned(sizeof *flag);
    OK(cuda.cuStreamWaitValue32_v2(first, (uintptr_t)flag, 1, 0));
    GIVES(NOT_READY, cuda.cuStreamQuery(first));
    *flag = 1;
    OK(cuda.cuStreamSynchronize(first));
}

/* Windows ends a program's keys before a DLL's, and has no fork. */
#if !defined(_WIN32)
static pthread_key_t ending_key;
static CUresult ending_result;

static void free_while_ending(void *unused)
{
    (void)unused;
    ending_result = cuda.cuMemFreeAsync(buffer, NULL);
}

static CUresult work_and_end(void)
{
    pthread_setspecific(ending_key, &ending_key);
    return cuda.cuMemsetD32Async(buffer, 8, 1, CU_STREAM_PER_THREAD);
}

static void an_ending_thread_loses_its_context_but_not_its_work(void **state)
{
    (void)state;
    assert_int_equal(pthread_key_create(&ending_key, free_while_ending), 0);
    OK(on_another_thread(work_and_end));
    GIVES(INVALID_CONTEXT, ending_result);
    assert_int_equal(get(buffer, NULL), 8);
}

static bool child_is_refused(void)
{
    uint64_t violations = controls.violations();
    uint64_t calls = controls.calls(NULL);
    return cuda.cuStreamQuery(first) == CUDA_ERROR_NOT_INITIALIZED &&
           controls.violations() == violations + 1 && controls.calls(NULL) == calls + 1 &&
           strstr(controls.last_violation(), "forked child");
}

static void a_forked_child_may_make_no_call(void **state)
{
    (void)state;
    close_gate(first);
    pid_t child = fork();
    if (child == 0)
        _exit(child_is_refused() ? 0 : 1);
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}
#endif

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(calls_are_counted),
        TEST(a_misspelt_name_is_a_violation),
        TEST(the_nth_call_of_a_symbol_fails_once),
        TEST(a_lasting_failure_lasts_until_cleared),
        TEST(objects_are_counted_until_their_context_ends),
        TEST(terabytes_of_fills_cost_nothing),
        TEST(naming_a_destroyed_object_is_a_violation),
        TEST(callbacks_may_not_call_the_driver),
        TEST(host_functions_of_different_streams_run_at_once),
        TEST(threads_share_the_driver),
        TEST(a_plain_store_opens_a_gate),
#if !defined(_WIN32)
        TEST(an_ending_thread_loses_its_context_but_not_its_work),
        TEST(a_forked_child_may_make_no_call),
#endif
    };
    load_driver();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
