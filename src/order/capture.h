/*
 * A graph capture that has called the library, from then until its graph is gone.
 *
 * Nothing tells us when a capture ends, so a stream of ours, the witness, joins it and reports
 * "capturing" until it has. A user object on the graph tells when the graph, its executables and
 * their launches are all gone. A driver without user objects never tells.
 *
 * The witness reports the end while cuStreamEndCapture is still at work on the capture's streams
 * and events, and driver 580 crashes if another thread then destroys or records one. So whatever
 * of ours has been in a capture is left alone until the graph is gone, or for a long time.
 */
#ifndef MILLPOND_ORDER_CAPTURE_H
#define MILLPOND_ORDER_CAPTURE_H

#include "order/stream.h"

struct mp_capture {
    struct mp_context *context;
    uint64_t id;
    atomic_uint references;
    atomic_bool graph_is_gone;
    /* Under the context's lock. `ended_at` is 0 until the capture has been seen to end. */
    uint64_t ended_at;
    CUstream witness;
    struct mp_event *summons;
    struct mp_link link;
};

/* A reference to the capture that a capturing stream is in. */
CUresult mp_capture_join(const struct mp_stream *stream, struct mp_capture **capture);

/* Accepts NULL. */
void mp_capture_drop(struct mp_capture *capture);

bool mp_capture_has_ended(struct mp_capture *capture);

/* Notes the captures that have ended, and dismisses the witnesses that it is safe to. */
void mp_captures_update(struct mp_context *context);

/* Whether a call on the whole current context might destroy a capture, as far as we can see. */
bool mp_capture_in_progress(void);

#endif
