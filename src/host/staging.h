/*
 * The pinned buffers of staged copies. They are blocks of the host pool, under its limit and in its
 * accounts, on a shelf with a bound of its own.
 */
#ifndef MILLPOND_HOST_STAGING_H
#define MILLPOND_HOST_STAGING_H

#include "host/fences.h"
#include "os/size.h"

#define MP_LARGEST_STAGING (48 * MP_MIB)

struct mp_staging {
    char *memory;
    uint64_t bytes;
    struct mp_host_pool *pool;
    struct mp_host_block block;
    /* Made beforehand, so that giving the buffer back cannot fail. */
    struct mp_link fences;
};

/* The stream is entered and not capturing, from the first of these to the second. */

/*
 * Takes a buffer of `bytes`, at most MP_LARGEST_STAGING, or a smaller one if only that is to be
 * had. It waits for no other copy, which may itself be waiting for this thread: false means that
 * there is none now.
 */
bool mp_staging_take(struct mp_staging *staging, const struct mp_stream *stream, uint64_t bytes);

/* `last_user` is the stream if it may still be using the buffer, or else NULL. */
void mp_staging_give_back(struct mp_staging *staging, const struct mp_stream *last_user);

#endif
