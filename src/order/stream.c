#include "order/stream.h"

struct mp_relaxation mp_relax(void)
{
    struct mp_relaxation relaxation = {CUDA_SUCCESS, CU_STREAM_CAPTURE_MODE_RELAXED};
    if (mp_cuda.exchange_capture_mode)
        relaxation.result = mp_cuda.exchange_capture_mode(&relaxation.outer_mode);
    return relaxation;
}

void mp_relax_end(struct mp_relaxation relaxation)
{
    if (relaxation.result == CUDA_SUCCESS && mp_cuda.exchange_capture_mode)
        mp_cuda.exchange_capture_mode(&relaxation.outer_mode);
}

/* A number for this thread's own default stream. It is odd, so no real handle equals it. */
static uint64_t per_thread_name(void)
{
    static atomic_uint_fast64_t threads;
    static _Thread_local uint64_t name;
    if (!name)
        name = 2 * atomic_fetch_add(&threads, 1) + 3;
    return name;
}

static uint64_t name_of(CUstream handle)
{
    if (handle == CU_STREAM_PER_THREAD)
        return per_thread_name();
    return (uintptr_t)(handle ? handle : CU_STREAM_LEGACY);
}

/* An event can be recorded only on a stream of its own context. */
static CUresult probe_context(CUcontext context, CUstream stream)
{
    CUresult result = context ? mp_cuda.context_push(context) : CUDA_ERROR_INVALID_CONTEXT;
    if (result != CUDA_SUCCESS)
        return result;
    CUevent event = NULL;
    result = mp_cuda.event_create(&event, CU_EVENT_DISABLE_TIMING);
    if (result == CUDA_SUCCESS) {
        result = mp_cuda.event_record(event, stream);
        mp_cuda.event_destroy(event);
    }
    mp_cuda.context_pop(&context);
    return result;
}

/* Before CUDA 9.2 a stream does not tell its context, so try the two that it is likely to be. */
static CUresult context_of(CUstream stream, CUcontext likely, CUcontext current, CUcontext *context)
{
    if (mp_cuda.stream_get_context)
        return mp_cuda.stream_get_context(stream, context);
    if (!likely && !current)
        mp_context_default(&likely);
    *context = current;
    if (probe_context(current, stream) == CUDA_SUCCESS)
        return CUDA_SUCCESS;
    *context = likely ? likely : current;
    return probe_context(*context, stream);
}

static CUresult choose_context(struct mp_stream *stream, const struct mp_context *home,
                               CUcontext current, CUcontext *chosen)
{
    /* Asking the legacy stream for its context would destroy a blocking stream's capture. */
    if (!mp_stream_is_default(stream->handle)) {
        CUresult result = context_of(stream->handle, home ? home->handle : NULL, current, chosen);
        if (result != CUDA_ERROR_STREAM_CAPTURE_INVALIDATED || !home)
            return result;
        /* A program must be able to clean up after a failed capture. */
        stream->handle = MILLPOND_ANY_STREAM;
        stream->context_is_unknown = true;
        /* It is likely to be the current context, which this puts on record. */
        struct mp_context *likely = NULL;
        if (current)
            mp_context_of_current(current, &likely);
    }
    *chosen = home ? home->handle : current;
    return *chosen ? CUDA_SUCCESS : mp_context_default(chosen);
}

static CUresult enter_context(struct mp_stream *stream, struct mp_context *home)
{
    CUcontext current = NULL;
    CUcontext chosen = NULL;
    CUresult result = mp_cuda.context_get_current(&current);
    if (result == CUDA_SUCCESS)
        result = choose_context(stream, home, current, &chosen);
    if (result == CUDA_SUCCESS && chosen != current) {
        result = mp_cuda.context_push(chosen);
        stream->pushed = result == CUDA_SUCCESS;
        stream->outer_context = current;
    }
    if (result != CUDA_SUCCESS)
        return result;
    if (home && chosen == home->handle) {
        stream->key.context = home;
        return CUDA_SUCCESS;
    }
    return mp_context_of_current(chosen, &stream->key.context);
}

static CUresult identify_capturing(struct mp_stream *stream)
{
    if (!mp_cuda.stream_get_capture_id)
        return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    stream->key.kind = MP_STREAM_CAPTURING;
    return mp_cuda.stream_get_capture_id(stream->handle, &status, &stream->key.id);
}

static CUresult identify_running(struct mp_stream *stream)
{
    if (!mp_cuda.stream_get_id) {
        stream->key.kind = MP_STREAM_ANONYMOUS;
        return CUDA_SUCCESS;
    }
    unsigned long long id = 0;
    CUresult result = mp_cuda.stream_get_id(stream->handle, &id);
    stream->key.kind = MP_STREAM_IDENTIFIED;
    stream->key.id = id;
    return result;
}

static CUresult identify(struct mp_stream *stream)
{
    stream->key.kind = MP_STREAM_ANY;
    if (stream->handle == MILLPOND_ANY_STREAM)
        return CUDA_SUCCESS;
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    CUresult result = CUDA_SUCCESS;
    if (mp_cuda.stream_is_capturing)
        result = mp_cuda.stream_is_capturing(stream->handle, &status);
    /* The legacy stream must not be touched while a blocking stream is being captured. */
    if (result == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT)
        return CUDA_SUCCESS;
    if (result != CUDA_SUCCESS || status == CU_STREAM_CAPTURE_STATUS_INVALIDATED)
        return result;
    stream->key.name = name_of(stream->handle);
    return status == CU_STREAM_CAPTURE_STATUS_ACTIVE ? identify_capturing(stream)
                                                     : identify_running(stream);
}

CUresult mp_stream_enter(struct mp_stream *stream, CUstream handle, struct mp_context *home)
{
    *stream = (struct mp_stream){.handle = handle, .relaxation = mp_relax()};
    CUresult result = stream->relaxation.result;
    if (result == CUDA_SUCCESS)
        result = enter_context(stream, home);
    if (result == CUDA_SUCCESS)
        result = identify(stream);
    if (result != CUDA_SUCCESS)
        mp_stream_leave(stream);
    return result;
}

void mp_stream_leave(struct mp_stream *stream)
{
    CUcontext popped = NULL;
    if (stream->pushed)
        mp_cuda.context_pop(&popped);
    mp_relax_end(stream->relaxation);
}
