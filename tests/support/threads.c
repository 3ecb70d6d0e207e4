#include "support/threads.h"

#include "support/blocks.h"

#define MAX_THREADS 8

static void *run(void *argument)
{
    struct thread *thread = argument;
    if (thread->context)
        use_context(thread->context);
    thread->body(thread->argument);
    patterns_verify();
    return NULL;
}

void thread_start(struct thread *thread, CUcontext context, void (*body)(void *), void *argument)
{
    *thread = (struct thread){.context = context, .body = body, .argument = argument};
    expect(pthread_create(&thread->handle, NULL, run, thread) == 0, "cannot start a thread");
}

void thread_join(struct thread *thread)
{
    expect(pthread_join(thread->handle, NULL) == 0, "cannot join a thread");
}

void thread_run(CUcontext context, void (*body)(void *), void *argument)
{
    struct thread thread;
    thread_start(&thread, context, body, argument);
    thread_join(&thread);
}

void threads_run_each(void (*body)(void *), void *array, size_t count, size_t element_bytes)
{
    struct thread threads[MAX_THREADS];
    expect_at_most(count, MAX_THREADS);
    for (size_t i = 0; i < count; i++)
        thread_start(&threads[i], primary_context, body, (char *)array + i * element_bytes);
    for (size_t i = 0; i < count; i++)
        thread_join(&threads[i]);
}

/* SplitMix64. */
uint64_t random_below(uint64_t *state, uint64_t bound)
{
    *state += 0x9E3779B97F4A7C15U;
    uint64_t mixed = (*state ^ (*state >> 30)) * 0xBF58476D1CE4E5B9U;
    mixed = (mixed ^ (mixed >> 27)) * 0x94D049BB133111EBU;
    return (mixed ^ (mixed >> 31)) % bound;
}

size_t random_size(uint64_t *state, unsigned bits)
{
    uint64_t magnitude = 8 + random_below(state, bits - 7);
    return 1 + random_below(state, (uint64_t)1 << magnitude);
}

static pthread_mutex_t world_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t world_changed = PTHREAD_COND_INITIALIZER;
static unsigned threads_inside;
static bool is_stopped;

static void lock_running_world(void)
{
    pthread_mutex_lock(&world_lock);
    while (is_stopped)
        pthread_cond_wait(&world_changed, &world_lock);
}

void world_enter(void)
{
    lock_running_world();
    threads_inside++;
    pthread_mutex_unlock(&world_lock);
}

void world_leave(void)
{
    pthread_mutex_lock(&world_lock);
    if (--threads_inside == 0 && is_stopped)
        pthread_cond_broadcast(&world_changed);
    pthread_mutex_unlock(&world_lock);
}

void world_stop(void)
{
    lock_running_world();
    is_stopped = true;
    while (threads_inside > 0)
        pthread_cond_wait(&world_changed, &world_lock);
    pthread_mutex_unlock(&world_lock);
}

void world_resume(void)
{
    pthread_mutex_lock(&world_lock);
    is_stopped = false;
    pthread_cond_broadcast(&world_changed);
    pthread_mutex_unlock(&world_lock);
}
