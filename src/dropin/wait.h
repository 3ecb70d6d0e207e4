/*
 * Learning that a context's work has finished. The cache's context is current and the cache is not
 * locked. Each function fails rather than destroy a capture.
 */
#ifndef MILLPOND_DROPIN_WAIT_H
#define MILLPOND_DROPIN_WAIT_H

#include "dropin/cache.h"

/* Waits as the driver's free would. False if the free must be left to the driver after all. */
bool mp_cache_wait(struct mp_cache *cache, enum mp_shelf shelf);

/* Whether the context has no work, so that a real free would return at once. */
bool mp_cache_is_quiet(struct mp_cache *cache);

/* Puts a context-wide event behind the frees that did not wait, and settles what has passed. */
void mp_cache_fence(struct mp_cache *cache);

/* Waits for the oldest pending blocks and settles them. False if there are none, or on failure. */
bool mp_cache_await_oldest(struct mp_cache *cache);

#endif
