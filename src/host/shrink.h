/* Returning idle slabs. No pool may be locked. */
#ifndef MILLPOND_HOST_SHRINK_H
#define MILLPOND_HOST_SHRINK_H

#include "host/books.h"

/*
 * Returns slabs until all pools together hold at most `keep_bytes`, or none is idle. It waits for
 * the GPU. While a capture is in progress, pinned slabs stay.
 */
CUresult mp_host_shrink(uint64_t keep_bytes);

/* The same from dead contexts, and from what the pools of other contexts have idle now. */
CUresult mp_host_shrink_others(uint64_t keep_bytes, const struct mp_host_pool *spared);

#endif
