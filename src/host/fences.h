/*
 * What keeps a freed host block from being reused. The CPU is on no stream, so only work that has
 * finished is safe, and every free makes a fence.
 *
 * Fences wait in a queue for each stream, so that a poll asks about one unfinished event a stream.
 * A fence passes only by its own event or graph, whatever queue it is in.
 */
#ifndef MILLPOND_HOST_FENCES_H
#define MILLPOND_HOST_FENCES_H

#include "host/books.h"
#include "order/capture.h"

/*
 * With an event it waits for that, and with a capture for the end of its graph. With neither it is
 * context-wide, and waits for the pool's next call on the whole of `key.context`.
 */
struct mp_host_fence {
    struct mp_link link;
    struct mp_stream_key key;
    struct mp_event *event;
    struct mp_capture *capture;
    /* Set when it is attached. The serials of a pool only rise. */
    struct mp_host_block block;
    uint64_t serial;
    /* Its place among the pool's queues, while it is the first of its own. */
    struct mp_link queue_link;
};

/* These take no lock. `fences` is a list of those not yet attached. */

/* Adds a context-wide fence. NULL if host memory has run out. */
struct mp_host_fence *mp_host_fence_new(struct mp_link *fences, struct mp_context *context);

/* Narrows a new fence to the work now queued on an entered stream, which is not capturing. */
CUresult mp_host_fence_record(struct mp_host_fence *fence, const struct mp_stream *stream);

/* Adds what covers an entered stream of any kind. */
CUresult mp_host_fences_cover(struct mp_link *fences, const struct mp_stream *stream);

void mp_host_fences_discard(struct mp_link *fences);

/* The pool is locked for the rest, and the thread is in relaxed capture mode. */

void mp_host_fences_attach(struct mp_host_pool *pool, struct mp_link *fences,
                           struct mp_host_block block);

/* Drops the fences that have passed. Fails with the error of work that never will. */
CUresult mp_host_poll(struct mp_host_pool *pool);

/* Sleeps between two polls, without the lock. */
void mp_host_nap(struct mp_host_pool *pool);

/* Whether a fence up to `serial` has an event that was unfinished at the last poll. */
bool mp_host_awaits_event(const struct mp_host_pool *pool, uint64_t serial);

/* The same, of context-wide fences alone. */
bool mp_host_awaits_context(const struct mp_host_pool *pool, uint64_t serial);

/*
 * These deal with context-wide fences, unless a capture is in progress. The first gives them events
 * where the driver can, and the second waits, without the lock, for those that have none.
 */
void mp_host_record_context_wide(struct mp_host_pool *pool);
CUresult mp_host_await_context_wide(struct mp_host_pool *pool);

/* Drops every fence, when the pool's context has ended. */
void mp_host_fences_clear(struct mp_host_pool *pool);

#endif
