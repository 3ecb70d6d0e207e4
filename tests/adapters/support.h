/*
 * The suite's helpers for C++. Its driver declarations clash with CUDA's and CCCL's headers, so
 * they stay behind these calls. Include this last: cmocka's macros have common names.
 */
#ifndef MILLPOND_TESTS_ADAPTERS_SUPPORT_H
#define MILLPOND_TESTS_ADAPTERS_SUPPORT_H

#ifdef __cplusplus
#define _Noreturn __attribute__((noreturn))
extern "C" {
#endif

#include "support/accounts.h"

/* The value of cudaStreamPerThread. */
#define PER_THREAD_STREAM ((millpond_stream)(intptr_t)2)

/* Non-blocking. The fixture destroys those that are left. */
millpond_stream new_stream(void);
void delete_stream(millpond_stream stream);

/* Queues reads and writes of device memory, which stay unfinished until finish_work(). */
void use_slowly(void *memory, size_t bytes, millpond_stream stream);
/* Queues a copy from host memory, which stays unfinished as well. */
void upload_slowly(void *device, const void *host, size_t bytes, millpond_stream stream);
/* Lets all work finish, and expects that none of it was disturbed. */
void finish_work(void);

/* Writes new blocks of this size on a new stream, which races if a busy block was freed wrongly. */
void churn(size_t bytes);

bool is_pinned(const void *memory);

/* The stream of this thread's latest call to allocate device memory, and to free it. */
millpond_stream allocated_on(void);
millpond_stream freed_on(void);

/* Runs `body` on a new thread, in the test's context, and waits for it. */
void run_on_thread(void (*body)(void *), void *argument);

#ifdef __cplusplus
}

#include <cstring>

template <typename Action>
void on_another_thread(Action action)
{
    run_on_thread([](void *argument) { (*static_cast<Action *>(argument))(); }, &action);
}

template <typename Exception, typename Action>
void expect_to_throw(const char *words, Action action)
{
    try {
        action();
    } catch (const Exception &error) {
        expect(std::strstr(error.what(), words), "\"%s\" is missing from: %s", words, error.what());
        return;
    }
    expect(false, "nothing was thrown that says \"%s\"", words);
}
#endif

#endif
