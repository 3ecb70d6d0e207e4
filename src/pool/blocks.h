/* Finds a block by its address alone, and says what is wrong with a pointer that is none. */
#ifndef MILLPOND_POOL_BLOCKS_H
#define MILLPOND_POOL_BLOCKS_H

#include "pool/pool.h"

struct mp_block {
    struct mp_lane *lane;
    struct mp_range *range;
};

/* The living pool whose addresses include `ptr`, or NULL. No pool may be locked. */
struct mp_pool *mp_pool_holding(const void *ptr);

/* Finds the live block at `ptr` in a locked pool, and locks its lane. `verb` is for the error. */
millpond_status mp_block_lock(struct mp_pool *pool, const void *ptr, const char *verb,
                              struct mp_block *block);

/* For a pointer that no device's pool holds. */
millpond_status mp_fail_no_pool(const void *ptr, const char *verb);

/* The same, without an error's text. */
bool mp_block_try_lock(struct mp_pool *pool, const void *ptr, struct mp_block *block);

/* The public calls, without the checking mode. */
millpond_status mp_retain(void *ptr);
millpond_status mp_locate(const void *ptr, void **base, size_t *offset);

#endif
