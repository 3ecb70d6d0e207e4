/* A pool's reserved addresses: where pages go, and what they leave behind. The pool is locked. */
#ifndef MILLPOND_POOL_ADDRESSES_H
#define MILLPOND_POOL_ADDRESSES_H

#include "pool/pool.h"

/* Where to map pages. */
struct mp_site {
    uint64_t address;
    /* An idle span that ends there, and so need not be made up of pages again; or NULL. */
    struct mp_span *base;
};

/*
 * Finds vacant addresses for `size` bytes, less those of a base that is safe for the lane, and
 * `slack` more. Returns false if the driver will not reserve that many.
 */
bool mp_addresses_find_site(struct mp_pool *pool, const struct mp_lane *lane, uint64_t size,
                            uint64_t slack, struct mp_site *site);

/*
 * Notes that a wholly idle page has been mapped at `address` and is used there from now on. Needs
 * two prepared spans. Returns the serial that its memory was pending on, or 0.
 */
uint64_t mp_addresses_move_page(struct mp_pool *pool, struct mp_page *page, uint64_t address);

/* Returns to the driver a page that lies in a ready span. */
CUresult mp_addresses_release_page(struct mp_pool *pool, struct mp_page *page);

/* Returns the reservations that have nothing mapped in them. */
void mp_addresses_release_vacant(struct mp_pool *pool);

/* Returns every page and reservation of a dead context, and forgets every span. */
void mp_addresses_release_all(struct mp_pool *pool);

#endif
