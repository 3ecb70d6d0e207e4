/* Threads, and repeatable random numbers for them. */
#ifndef MILLPOND_TESTS_THREADS_H
#define MILLPOND_TESTS_THREADS_H

#include "support/driver.h"

#include <pthread.h>

struct thread {
    pthread_t handle;
    CUcontext context;
    void (*body)(void *);
    void *argument;
};

/* Runs `body` with `context` current, which may be NULL, and then verifies its checks. */
void thread_start(struct thread *thread, CUcontext context, void (*body)(void *), void *argument);
void thread_join(struct thread *thread);
void thread_run(CUcontext context, void (*body)(void *), void *argument);

/* Runs `body` in the primary context on each element of an array, all at once. */
#define threads_run(body, array)                                                                   \
    threads_run_each(body, array, COUNT(array), sizeof(__typeof__(*(array))))
void threads_run_each(void (*body)(void *), void *array, size_t count, size_t element_bytes);

/*
 * One lock that threads share while they take steps, or that one has alone. A thread that waits to
 * be alone goes first. MinGW's pthread_rwlock_t sometimes lets a reader in beside a writer.
 */
void world_enter(void);
void world_leave(void);
void world_stop(void);
void world_resume(void);

/* Any value is a good state. */
uint64_t random_below(uint64_t *state, uint64_t bound);
/* From 1 to 2^bits, with every order of magnitude as likely as another. */
size_t random_size(uint64_t *state, unsigned bits);

#endif
