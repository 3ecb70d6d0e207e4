/*
 * The key is made when the emulator is loaded, so its destructor runs before those of later keys.
 * They find the thread with no current context, as they may on a real driver.
 */
#include "thread.h"

#include "calls.h"
#include "stream.h"

#include <stdlib.h>

static pthread_key_t key;
static _Atomic uint64_t threads_seen;

static void end_thread(void *state)
{
    struct thread *thread = state;
    if (thread->stream_count > 0 && !process_is_forked()) {
        HOLD_LOCK();
        streams_end_thread(thread);
    }
    free(thread->contexts);
    free(thread->streams);
    free(thread);
}

__attribute__((constructor)) static void create_key(void)
{
    if (pthread_key_create(&key, end_thread) != 0)
        give_up("thread keys");
}

struct thread *this_thread(void)
{
    struct thread *thread = pthread_getspecific(key);
    if (thread)
        return thread;
    thread = new_zeroed(sizeof *thread);
    thread->number = BUMP(threads_seen, 1);
    if (pthread_setspecific(key, thread) != 0)
        give_up("thread keys");
    return thread;
}
