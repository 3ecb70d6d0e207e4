/* The host pools of the process, one for each context that has allocated or staged a copy. */
#ifndef MILLPOND_HOST_POOLS_H
#define MILLPOND_HOST_POOLS_H

#include "host/books.h"

/* The newest pool. The rest follow by `older`. */
struct mp_host_pool *mp_host_pools(void);

/* The pool's context, or NULL. If that has died, this returns what the pool held. */
struct mp_context *mp_host_living_context(struct mp_host_pool *pool);

/* Finds or makes the pool of a living context, and locks it. */
CUresult mp_host_pool_lock(struct mp_context *context, struct mp_host_pool **pool);

/* Whether the context's device has one of these traits, or cannot be asked. */
bool mp_host_may_have_trait(struct mp_context *context, unsigned traits);

/* The living pool with a slab at `ptr`, locked; or NULL. */
struct mp_host_pool *mp_host_lock_holder(const void *ptr);

/* These visit every pool, so none may be locked. */
void mp_host_poll_all(void);
millpond_stats mp_host_stats(void);

#endif
