/*
 * Returns cached blocks to the driver. A real free waits for the device, so these are called only
 * where the program would have waited, where the device is quiet, or when memory has run out. The
 * cache's context is current and the cache is not locked.
 */
#ifndef MILLPOND_DROPIN_SHED_H
#define MILLPOND_DROPIN_SHED_H

#include "dropin/cache.h"

/* Returns the blocks that are too many, pass the limit, or have lain unused. */
void mp_cache_shed(struct mp_cache *cache, uint64_t now);

/* The same, if there are any and the device is quiet. */
void mp_cache_shed_if_quiet(struct mp_cache *cache);

/* The same after waiting for the device, if there are any. For drivers that cannot tell quiet. */
void mp_cache_wait_and_shed(struct mp_cache *cache);

/* Returns every block that is not live, and says whether there was one. */
bool mp_cache_empty(struct mp_cache *cache);

#endif
