/*
 * The caches of the process, one for each context that has allocated. A reset or destroyed context
 * is noticed by its id, by whichever way it went.
 */
#ifndef MILLPOND_DROPIN_CACHES_H
#define MILLPOND_DROPIN_CACHES_H

#include "dropin/cache.h"

/* The newest cache. The rest follow by `older`. */
struct mp_cache *mp_caches(void);

/* The cache's context, or NULL. If that has died, this forgets its blocks. */
struct mp_context *mp_cache_living_context(struct mp_cache *cache);

/* The cache of the current context, or NULL. */
struct mp_cache *mp_cache_current(void);

/* The same, made if need be. The driver must just have accepted the context. */
struct mp_cache *mp_cache_open(void);

/* Finds the block that holds `address` and returns its cache, locked; or NULL. */
struct mp_cache *mp_cache_lock_holder(uint64_t address, struct mp_cached **block);

/* Whether the device's caches would hold more than the limit with `more` bytes. */
bool mp_caches_pass_limit(int device, uint64_t more);

#endif
