/* The accounts, as figures and as the text of running out. */
#ifndef MILLPOND_POOL_STATS_H
#define MILLPOND_POOL_STATS_H

#include "pool/pool.h"

/* The pool is locked and its context current. */
millpond_status mp_fail_out_of_memory(struct mp_pool *pool, uint64_t bytes);

#endif
