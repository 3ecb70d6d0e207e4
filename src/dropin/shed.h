/*
 * Returns cached blocks to the driver. A real free waits for the device, so these are called only
 * where the program would have waited, where the device is quiet, or when memory has run out. The
 * cache's context is current and the cache is not locked.
 */
#ifndef MILLPOND_DROPIN_SHED_H
#define MILLPOND_DROPIN_SHED_H

#include "dropin/cache.h"

/* Frees one block, in relaxed mode, which spares every capture. It unlocks the locked cache. */
CUresult mp_cache_give_back(struct mp_cache *cache, struct mp_cached *block);

/* Returns the blocks that are too many, pass the limit, or have lain unused. */
void mp_cache_shed(struct mp_cache *cache, uint64_t now);

/* The same, if there are any and the device is quiet. */
void mp_cache_shed_if_quiet(struct mp_cache *cache);

/*
 * Returns every block that is not live, waits for those on their way, and says if there were any.
 */
bool mp_cache_empty(struct mp_cache *cache);

#endif
