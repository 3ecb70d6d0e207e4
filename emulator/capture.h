/* Stream capture, and the calls that destroy one. */
#ifndef MILLPOND_EMULATOR_CAPTURE_H
#define MILLPOND_EMULATOR_CAPTURE_H

#include "event.h"
#include "stream.h"

/* Whether a capture has a say in calls on this stream. Needs no lock. */
bool capture_concerns(struct stream *stream);

/*
 * Each of these destroys the captures that a kind of call conflicts with, and returns the error
 * that the call then gives, or success if there are none.
 */

/* Any use of a stream. The legacy stream conflicts with captures on blocking streams. */
CUresult capture_check_use(struct stream *stream);

/* A call on a stream that cannot be captured. */
CUresult capture_forbid_stream_call(struct stream *stream);

/* Asking after an event. */
CUresult capture_forbid_event_call(const struct event *event);

/* A call that covers all streams of a context, whatever the modes. */
CUresult captures_forbid_context_call(const struct context *context);

/* What CUDA names "potentially unsafe", which depends on the capture's mode and the thread's. */
CUresult captures_forbid_unsafe_call(void);

/* These three take a capturing stream. */
void capture_add(struct stream *stream, const struct work *work);
void capture_record(const struct stream *stream, struct event *event);
void capture_lose_stream(struct stream *stream);

/* A wait in which the stream, the event or both belong to a capture. */
CUresult capture_wait(struct stream *stream, const struct event *event);

#endif
