/* Streams. A stream is a lane, and a clock of all that its next work must follow. */
#ifndef MILLPOND_EMULATOR_STREAM_H
#define MILLPOND_EMULATOR_STREAM_H

#include "context.h"
#include "thread.h"
#include "work.h"

enum stream_kind {
    STREAM_NON_BLOCKING,
    STREAM_BLOCKING,
    STREAM_PER_THREAD,
    STREAM_LEGACY
};

struct stream {
    struct object object;
    /* Immutable. */
    struct context *context;
    enum stream_kind kind;
    uint64_t id;
    /* A CUstreamCaptureStatus. */
    atomic_int capture_status;

    struct link in_context;
    struct lane *lane;
    struct clock clock;

    /* While it captures: its branch of the graph, and the nodes that its next one follows. */
    struct capture *capture;
    struct link in_capture;
    uint32_t branch;
    struct clock captured;
};

/* Whether the stream's work and the legacy stream's wait for each other. */
static inline bool stream_is_blocking(const struct stream *stream)
{
    return stream->kind == STREAM_BLOCKING || stream->kind == STREAM_PER_THREAD;
}

struct stream *stream_create(struct context *context, enum stream_kind kind);

/* The stream's work goes on. */
void stream_destroy(struct stream *stream);

void streams_end_thread(const struct thread *thread);

/* Finds any stream, the default ones too. */
CUresult stream_find(CUstream handle, struct stream **stream);

/* The same, for a caller that does not hold the lock. Takes it once for each per-thread stream. */
CUresult stream_find_unlocked(CUstream handle, struct stream **stream);

/* Finds a stream to queue something on: applies the rules of the legacy stream and of captures. */
CUresult stream_use(CUstream handle, struct stream **stream);

/* Checks work and queues or captures it, on a stream that stream_use gave. */
CUresult stream_submit(struct stream *stream, const struct work *work);

/* Both, for a call that needs nothing more of the stream. */
CUresult stream_use_and_submit(CUstream handle, const struct work *work);

#endif
