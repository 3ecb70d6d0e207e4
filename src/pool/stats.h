/* The accounts, as figures and as the text of running out. */
#ifndef MILLPOND_POOL_STATS_H
#define MILLPOND_POOL_STATS_H

#include "pool/pool.h"

/* Adds a locked pool's accounts to `stats`. */
void mp_pool_add_stats(struct mp_pool *pool, millpond_stats *stats);

/* The pool is locked and its context current. */
millpond_status mp_fail_out_of_memory(struct mp_pool *pool, uint64_t bytes);

/* Checks a struct that a caller passed, by the size that it starts with. */
millpond_status mp_check_struct(const void *given, const char *name);

/* Fills as much of a caller's struct as both sides know, and zeroes the rest. Its size stays. */
void mp_copy_struct_out(void *given, const void *ours, size_t our_size);

#endif
