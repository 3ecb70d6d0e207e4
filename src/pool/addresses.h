/*
 * What is mapped at a pool's reserved addresses. Each function keeps the driver, the pages and the
 * spans in step, and a failure leaves all three as they were. The pool is locked.
 */
#ifndef MILLPOND_POOL_ADDRESSES_H
#define MILLPOND_POOL_ADDRESSES_H

#include "pool/pool.h"

/* Reserves at least `least` more bytes of addresses, if the driver allows. */
bool mp_addresses_reserve(struct mp_pool *pool, uint64_t least);

/* Maps a new page at a vacant address, within the limit. */
CUresult mp_addresses_add_page(struct mp_pool *pool, uint64_t size, uint64_t address);

/*
 * Moves a wholly idle page, with its fence, to a vacant address or back to one of its aliases.
 * Where it was becomes an alias.
 */
CUresult mp_addresses_move_page(struct mp_pool *pool, struct mp_page *page, uint64_t address);

/* Makes an alias vacant. The work that used it must have finished. */
CUresult mp_addresses_unmap_alias(struct mp_pool *pool, struct mp_span *alias);

/* Unmaps the highest aliases whose fences have passed, until `keep_bytes` of them are left. */
void mp_addresses_shed_aliases(struct mp_pool *pool, uint64_t keep_bytes);

/* Returns to the driver a page that lies in a ready span. */
CUresult mp_addresses_release_page(struct mp_pool *pool, struct mp_page *page);

/* Returns the reservations that have nothing mapped in them. */
void mp_addresses_release_vacant(struct mp_pool *pool);

/* Returns every page and reservation of a dead context, and forgets every span. */
void mp_addresses_release_all(struct mp_pool *pool);

#endif
