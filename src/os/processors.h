/* How many threads can run at once, and a way for one to sleep until it is needed. */
#ifndef MILLPOND_OS_PROCESSORS_H
#define MILLPOND_OS_PROCESSORS_H

#include <stdatomic.h>

/* What the calling thread's affinity and the process's CPU quota allow. At least 1. */
unsigned mp_os_processors(void);

/*
 * The whole processors that the tightest quota over a process allows, at least 1, or UINT_MAX.
 * `membership` is the file that lists its control groups, and `mount` the folder that holds them.
 * Linux only.
 */
unsigned mp_os_quota(const char *membership, const char *mount);

/* Sleeps unless *word has changed from `seen`. It may return early. */
void mp_os_await(atomic_uint *word, unsigned seen);

/* Wakes up to `count` threads that sleep on a word, which the caller has changed. */
void mp_os_wake(atomic_uint *word, unsigned count);

#endif
