/* A free that the quick path could not finish. */
#ifndef MILLPOND_POOL_FREE_H
#define MILLPOND_POOL_FREE_H

#include "pool/pool.h"

/* `ptr` is not NULL. */
millpond_status mp_free(void *ptr, millpond_stream stream);

/*
 * Frees a block that is not in the heap of the stream's lane, which had `id` a moment ago. That
 * says all there is to know of the stream. False leaves it to mp_free.
 */
bool mp_free_visitor(struct mp_lane *lane, uint64_t id, void *ptr, millpond_stream stream);

/* Records the fence that a free on the quick path found to be due. */
void mp_fence_after_free(millpond_stream stream);

/* Sends off the batch that parking a block of `size` has filled. */
void mp_pace_after_parking(struct mp_pool *pool, uint64_t size);

#endif
