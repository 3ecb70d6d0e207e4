/*
 * The stream that a call names: which one it is, and what may be done with it.
 *
 * Between mp_stream_enter and mp_stream_leave the stream's context is current, and the thread is
 * in relaxed capture mode so that our driver calls break nobody's capture. The handle is known to
 * be alive only for that time.
 */
#ifndef MILLPOND_ORDER_STREAM_H
#define MILLPOND_ORDER_STREAM_H

#include "order/context.h"

enum mp_stream_kind {
    /* It has an id, which no other stream will ever have. */
    MP_STREAM_IDENTIFIED,
    /* The driver has no ids, and the handle may have been another stream's a moment ago. */
    MP_STREAM_ANONYMOUS,
    /* It is being captured. That hides its id, so within the capture it is anonymous too. */
    MP_STREAM_CAPTURING,
    /* MILLPOND_ANY_STREAM, or a stream that a capture has made unusable for now. */
    MP_STREAM_ANY
};

/* Equal for two calls on one stream. */
struct mp_stream_key {
    enum mp_stream_kind kind;
    struct mp_context *context;
    /* The handle, with a number of its own for each thread's default stream. */
    uint64_t name;
    /* Of the stream if it is identified, or of its capture. */
    uint64_t id;
};

/* Whether what is queued on the stream really runs, in its order. */
static inline bool mp_stream_is_ordered(const struct mp_stream_key *key)
{
    return key->kind == MP_STREAM_IDENTIFIED || key->kind == MP_STREAM_ANONYMOUS;
}

/* In relaxed capture mode, a thread's calls break no capture unless they are context-wide. */
struct mp_relaxation {
    CUresult result;
    CUstreamCaptureMode outer_mode;
};

struct mp_relaxation mp_relax(void);
void mp_relax_end(struct mp_relaxation relaxation);

struct mp_stream {
    CUstream handle;
    struct mp_stream_key key;
    /* It is an any-stream because its capture has failed, which hides its real context. */
    bool context_is_unknown;
    /* What mp_stream_leave undoes. */
    bool pushed;
    CUcontext outer_context;
    struct mp_relaxation relaxation;
};

/* Whether the handle leaves its context open. */
static inline bool mp_stream_is_default(CUstream handle)
{
    return !handle || handle == CU_STREAM_LEGACY || handle == CU_STREAM_PER_THREAD ||
           handle == MILLPOND_ANY_STREAM;
}

/* Without one, a call on a default stream fails, which tools such as compute-sanitizer report. */
static inline bool mp_has_current_context(void)
{
    CUcontext current = NULL;
    return mp_cuda.context_get_current(&current) == CUDA_SUCCESS && current;
}

/*
 * The quick way to the id, on a driver that has ids. Asking a capturing stream for its id would
 * destroy the capture.
 */
MP_INLINE bool mp_stream_id(CUstream handle, unsigned long long *id)
{
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    if (MP_UNLIKELY(mp_stream_is_default(handle)) &&
        (handle == MILLPOND_ANY_STREAM || !mp_has_current_context()))
        return false;
    return mp_cuda.stream_is_capturing(handle, &status) == CUDA_SUCCESS &&
           status == CU_STREAM_CAPTURE_STATUS_NONE &&
           mp_cuda.stream_get_id(handle, id) == CUDA_SUCCESS;
}

/*
 * A default stream, or MILLPOND_ANY_STREAM, is taken to be of the context `home`. If that is NULL
 * it is of the current context, or of device 0's primary one. A failure needs no mp_stream_leave.
 */
CUresult mp_stream_enter(struct mp_stream *stream, CUstream handle, struct mp_context *home);
void mp_stream_leave(struct mp_stream *stream);

#endif
