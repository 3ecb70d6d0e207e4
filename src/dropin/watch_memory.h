/* The records of the driver's allocations and frees. Each ends a watch, if it is on. */
#ifndef MILLPOND_DROPIN_WATCH_MEMORY_H
#define MILLPOND_DROPIN_WATCH_MEMORY_H

#include "dropin/cache.h"
#include "record/watch.h"

/* Both return `result`. The block's address counts only if that is a success. */
CUresult mp_watched_block(struct mp_watch *watch, CUresult result, struct mp_block_note block);
CUresult mp_watched_free(struct mp_watch *watch, CUresult result, uint64_t address);

/* Needs no watch: a block has entered the cache's books, or has left them. */
void mp_note_backing(const struct mp_cache *cache, const struct mp_cached *block);
void mp_note_backing_gone(const struct mp_cached *block);

#endif
