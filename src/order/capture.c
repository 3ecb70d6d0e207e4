#include "order/capture.h"

#include <stdlib.h>

void mp_capture_drop(struct mp_capture *capture)
{
    if (capture && atomic_fetch_sub(&capture->references, 1) == 1)
        free(capture);
}

/* Runs on a thread of the driver's, where no CUDA call is allowed. */
static void on_graph_gone(void *user_data)
{
    struct mp_capture *capture = user_data;
    atomic_store(&capture->graph_is_gone, true);
    mp_capture_drop(capture);
}

static CUresult watch_graph(struct mp_capture *capture, CUstream stream)
{
    if (!mp_cuda.user_object_create)
        return CUDA_SUCCESS;
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    CUgraph graph = NULL;
    CUuserObject object = NULL;
    CUresult result = mp_cuda.stream_get_capture_graph(stream, &status, NULL, &graph, NULL, NULL);
    if (result == CUDA_SUCCESS)
        result = mp_cuda.user_object_create(&object, capture, on_graph_gone, 1,
                                            CU_USER_OBJECT_NO_DESTRUCTOR_SYNC);
    if (result != CUDA_SUCCESS)
        return result;
    atomic_fetch_add(&capture->references, 1);
    result = mp_cuda.graph_retain_user_object(graph, object, 1, CU_GRAPH_USER_OBJECT_MOVE);
    if (result != CUDA_SUCCESS)
        mp_cuda.user_object_release(object, 1);
    return result;
}

/* The witness adds no node to the graph, and need not join it again. */
static CUresult post_witness(struct mp_capture *capture, CUstream stream, CUevent event)
{
    CUresult result = mp_cuda.stream_create(&capture->witness, CU_STREAM_NON_BLOCKING);
    if (result != CUDA_SUCCESS)
        return result;
    result = mp_cuda.event_record(event, stream);
    if (result == CUDA_SUCCESS)
        result = mp_cuda.stream_wait_event(capture->witness, event, 0);
    if (result != CUDA_SUCCESS)
        mp_cuda.stream_destroy(capture->witness);
    return result;
}

/* The context's list holds the first reference. */
static CUresult create(const struct mp_stream *stream, CUevent event, struct mp_capture **created)
{
    struct mp_capture *capture = calloc(1, sizeof *capture);
    if (!capture)
        return CUDA_ERROR_OUT_OF_MEMORY;
    capture->context = stream->key.context;
    capture->id = stream->key.id;
    atomic_init(&capture->references, 1);
    CUresult result = watch_graph(capture, stream->handle);
    if (result == CUDA_SUCCESS)
        result = post_witness(capture, stream->handle, event);
    if (result != CUDA_SUCCESS) {
        mp_capture_drop(capture);
        return result;
    }
    mp_list_append(&capture->context->captures, &capture->link);
    *created = capture;
    return CUDA_SUCCESS;
}

/* A witness that cannot answer counts as capturing. */
static bool witness_is_capturing(const struct mp_capture *capture)
{
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    return mp_cuda.stream_is_capturing(capture->witness, &status) != CUDA_SUCCESS ||
           status != CU_STREAM_CAPTURE_STATUS_NONE;
}

/* The witnesses of a dead context have died with it. */
static void forget_ended(struct mp_context *context)
{
    bool alive = !atomic_load(&context->dead);
    MP_LIST_EACH (link, &context->captures) {
        struct mp_capture *capture = MP_CONTAINER(link, struct mp_capture, link);
        if (alive && witness_is_capturing(capture))
            continue;
        if (alive)
            mp_cuda.stream_destroy(capture->witness);
        capture->witness = NULL;
        mp_list_remove(link);
        mp_capture_drop(capture);
    }
}

static struct mp_capture *find(struct mp_context *context, uint64_t id)
{
    MP_LIST_EACH (link, &context->captures) {
        struct mp_capture *capture = MP_CONTAINER(link, struct mp_capture, link);
        if (capture->id == id)
            return capture;
    }
    return NULL;
}

CUresult mp_capture_join(const struct mp_stream *stream, struct mp_capture **capture)
{
    struct mp_context *context = stream->key.context;
    struct mp_event *event = NULL;
    CUresult result = mp_event_take(context, &event);
    if (result != CUDA_SUCCESS)
        return result;
    mp_lock(&context->lock);
    forget_ended(context);
    *capture = find(context, stream->key.id);
    if (!*capture)
        result = create(stream, event->handle, capture);
    if (result == CUDA_SUCCESS)
        atomic_fetch_add(&(*capture)->references, 1);
    mp_unlock(&context->lock);
    mp_event_drop(event);
    return result;
}

bool mp_capture_has_ended(struct mp_capture *capture)
{
    struct mp_context *context = capture->context;
    mp_lock(&context->lock);
    if (capture->witness)
        forget_ended(context);
    bool ended = !capture->witness;
    mp_unlock(&context->lock);
    return ended;
}

static bool has_captures(struct mp_context *context)
{
    mp_lock(&context->lock);
    bool had_captures = !mp_list_is_empty(&context->captures);
    mp_unlock(&context->lock);
    if (!had_captures)
        return false;
    /* This finds out whether the witnesses may still be asked. */
    mp_context_is_alive(context);
    mp_lock(&context->lock);
    forget_ended(context);
    bool has = !mp_list_is_empty(&context->captures);
    mp_unlock(&context->lock);
    return has;
}

bool mp_capture_in_progress(void)
{
    if (!mp_cuda.stream_is_capturing)
        return false;
    /* A capture may have forked into the current context from any other. */
    for (struct mp_context *context = mp_contexts(); context; context = context->older) {
        if (has_captures(context))
            return true;
    }
    /* The legacy stream gives away the capture of any blocking stream, seen or not. */
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    return mp_cuda.stream_is_capturing(CU_STREAM_LEGACY, &status) ==
           CUDA_ERROR_STREAM_CAPTURE_IMPLICIT;
}
