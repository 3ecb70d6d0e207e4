/* Exit, fork, and machines with no device. */
#include "support/suite.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define CHILDREN_AT_ONCE 8

static struct block global_block;
static CUstream global_stream;

static void destroy_global_object(void)
{
    /* The driver may have shut down by now, so any status will do. */
    (void)millpond_free(global_block.ptr, global_stream);
    if (on_emulator() && emulator.violations() > 0)
        _exit(EXIT_FAILURE);
}

/* C++ registers a global's destructor the same way, so this one runs after the driver's own. */
static void program_with_a_global_object(const void *run)
{
    expect(atexit(destroy_global_object) == 0, "cannot register a destructor");
    driver_start();
    CUstream stream = stream_new();
    CUstream streams[] = {stream, NULL, CU_STREAM_PER_THREAD, MILLPOND_ANY_STREAM};
    global_stream = streams[*(const size_t *)run % COUNT(streams)];
    global_block = block_new(MP_MIB, global_stream);
    block_fill(&global_block, global_stream == MILLPOND_ANY_STREAM ? stream : global_stream);
}

TEST_ALONE(case_06_a_global_destructor_frees_at_exit)
{
    /* Loading the driver here would let it register its own destructors first. */
    size_t runs = setting("MILLPOND_TEST_EXITS", CHILDREN_AT_ONCE);
    set_watchdog((unsigned)(60 + 2 * runs));
    /* With the runner's 32 hardware queues, a real context takes over a second to come and go. */
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "2", 1);
    pid_t children[CHILDREN_AT_ONCE];
    for (size_t run = 0; run < runs + CHILDREN_AT_ONCE; run++) {
        if (run >= CHILDREN_AT_ONCE)
            child_expect_success(children[run % CHILDREN_AT_ONCE]);
        if (run < runs)
            children[run % CHILDREN_AT_ONCE] = child_start(program_with_a_global_object, &run);
        if (run > CHILDREN_AT_ONCE && (run + 1 - CHILDREN_AT_ONCE) % 50 == 0)
            printf("%zu exits were clean\n", run + 1 - CHILDREN_AT_ONCE);
    }
}

static void free_as_the_thread_ends(void *ptr)
{
    expect_ok(millpond_free(ptr, NULL));
}

static void keep_a_thread_local_block(void *key)
{
    pthread_setspecific(*(pthread_key_t *)key, block_new(MP_MIB, NULL).ptr);
}

TEST(a_thread_local_destructor_frees)
{
    pthread_key_t key;
    assert_int_equal(pthread_key_create(&key, free_as_the_thread_ends), 0);
    thread_run(primary_context, keep_a_thread_local_block, &key);
    expect_equal(stats().live_blocks, 0);
    pthread_key_delete(key);
}

#if !defined(_WIN32)
static void allocate_until_told(void *stop)
{
    CUstream stream = stream_new();
    for (unsigned i = 0; !atomic_load((atomic_bool *)stop); i++) {
        block_free(block_new((size_t)512 << i % 16, stream), i % 4 ? stream : NULL);
        if (i % 64 == 0)
            expect_ok(millpond_trim(0, 0));
    }
}

static void use_the_pool_in_a_child(const void *inherited)
{
    const struct block *block = inherited;
    uint64_t calls = on_emulator() ? emulator.calls(NULL) : 0;
    block_free(*block, NULL);
    void *ptr = &ptr;
    expect_status(millpond_malloc(&ptr, MP_KIB, NULL), MILLPOND_ERROR_UNSUPPORTED);
    expect(!ptr, "a failed request left its pointer set");
    expect_error_to_say("fork");
    millpond_stats accounts = {.size = sizeof accounts};
    expect_status(millpond_get_stats(0, &accounts), MILLPOND_ERROR_UNSUPPORTED);
    expect_status(millpond_retain(block->ptr), MILLPOND_ERROR_UNSUPPORTED);
    expect_status(millpond_reserve(MP_MIB, NULL), MILLPOND_ERROR_UNSUPPORTED);
    expect_status(millpond_trim(0, 0), MILLPOND_ERROR_UNSUPPORTED);
    if (on_emulator())
        expect_equal(emulator.calls(NULL), calls);
    /* What a real driver or a sanitizer does as such a child exits is not ours to test. */
    if (SANITIZED || !on_emulator())
        _exit(EXIT_SUCCESS);
}

TEST(case_07_a_forked_child_neither_hangs_nor_calls_the_driver)
{
    struct block block = block_new(MP_MIB, NULL);
    block_fill(&block, NULL);
    atomic_bool stop = false;
    struct thread thread;
    thread_start(&thread, primary_context, allocate_until_told, &stop);
    for (int i = 0; i < 10; i++)
        child_expect_success(child_start(use_the_pool_in_a_child, &block));
    stop = true;
    thread_join(&thread);
    block_check(&block, NULL);
    block_free(block, NULL);
}
#endif

TEST_ALONE(with_no_device_calls_fail_and_say_so)
{
    setenv("MILLPOND_EMULATOR_PROFILE", "none", 1);
    setenv("CUDA_VISIBLE_DEVICES", "", 1);
    for (int i = 0; i < 2; i++) {
        void *ptr = &ptr;
        expect_status(millpond_malloc(&ptr, MP_KIB, NULL), MILLPOND_ERROR_NO_DEVICE);
        assert_null(ptr);
        expect_error_to_say("device");
    }
    millpond_stats accounts = {.size = sizeof accounts};
    expect_status(millpond_get_stats(0, &accounts), MILLPOND_ERROR_NO_DEVICE);
    expect_status(millpond_reserve(MP_MIB, NULL), MILLPOND_ERROR_NO_DEVICE);
    expect_ok(millpond_free(NULL, NULL));
}

static void make_the_first_call(void *barrier)
{
    pthread_barrier_wait(barrier);
    block_free(block_new(MP_MIB, NULL), NULL);
}

TEST_ALONE(threads_race_to_make_the_first_call)
{
    struct thread threads[8];
    pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, NULL, COUNT(threads));
    for (size_t i = 0; i < COUNT(threads); i++)
        thread_start(&threads[i], NULL, make_the_first_call, &barrier);
    for (size_t i = 0; i < COUNT(threads); i++)
        thread_join(&threads[i]);
    pthread_barrier_destroy(&barrier);
    fixture_begin(TEST_KIND_YOUNG);
    expect_at_most(stats().held_bytes, COUNT(threads) * SMALLEST_PAGE);
}

TEST(failures_print_nothing)
{
    FILE *output = tmpfile();
    assert_non_null(output);
    set_limit(SMALLEST_PAGE);
    int saved[] = {dup(STDOUT_FILENO), dup(STDERR_FILENO)};
    dup2(fileno(output), STDOUT_FILENO);
    dup2(fileno(output), STDERR_FILENO);
    void *ptr = NULL;
    millpond_status statuses[] = {millpond_malloc(&ptr, MP_GIB, NULL), millpond_free(&ptr, NULL),
                                  millpond_set_options(0, NULL)};
    fflush(NULL);
    dup2(saved[0], STDOUT_FILENO);
    dup2(saved[1], STDERR_FILENO);
    close(saved[0]);
    close(saved[1]);

    for (size_t i = 0; i < COUNT(statuses); i++)
        assert_int_not_equal(statuses[i], MILLPOND_OK);
    expect_equal(lseek(fileno(output), 0, SEEK_END), 0);
    fclose(output);
}
