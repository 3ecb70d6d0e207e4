/* Which other contexts can reach a cache's blocks.  */
#ifndef MILLPOND_DROPIN_PEERS_H
#define MILLPOND_DROPIN_PEERS_H

#include "dropin/cache.h"

/* Whether `user` is a living context, not the cache's own, that can reach this shelf's blocks. */
bool mp_may_use(struct mp_context *user, const struct mp_cache *cache, enum mp_shelf shelf);

/* Whether a device is in use, but has allocated nothing that showed us its context. */
bool mp_has_stranger(void);

/* Whether another context may be using a block from this shelf. */
bool mp_cache_is_shared(const struct mp_cache *cache, enum mp_shelf shelf);

#endif
