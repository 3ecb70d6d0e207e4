#include "order/capture.h"

#include "os/os.h"

#include <stdlib.h>

/* By then cuStreamEndCapture has long returned. */
#define DISMISSAL_NANOSECONDS 10000000000U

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
static CUresult create(const struct mp_stream *stream, struct mp_event *event,
                       struct mp_capture **created)
{
    struct mp_capture *capture = calloc(1, sizeof *capture);
    if (!capture)
        return MP_NO_HOST_MEMORY;
    capture->context = stream->key.context;
    capture->id = stream->key.id;
    atomic_init(&capture->references, 1);
    CUresult result = watch_graph(capture, stream->handle);
    if (result == CUDA_SUCCESS)
        result = post_witness(capture, stream->handle, event->handle);
    if (result != CUDA_SUCCESS) {
        mp_capture_drop(capture);
        return result;
    }
    capture->summons = mp_event_share(event);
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

/* The context is locked. The witnesses of a dead one have died with it. */
static void note_ends(struct mp_context *context)
{
    MP_LIST_EACH (link, &context->captures) {
        struct mp_capture *capture = MP_CONTAINER(link, struct mp_capture, link);
        if (!atomic_load(&context->dead) && witness_is_capturing(capture))
            continue;
        capture->ended_at = mp_os_nanoseconds() | 1;
        mp_list_remove(link);
        mp_list_append(&context->ended_captures, link);
    }
}

static bool may_dismiss(const struct mp_capture *capture)
{
    return atomic_load(&capture->graph_is_gone) || atomic_load(&capture->context->dead) ||
           mp_os_nanoseconds() > capture->ended_at + DISMISSAL_NANOSECONDS;
}

void mp_captures_update(struct mp_context *context)
{
    struct mp_link dismissed;
    mp_list_init(&dismissed);
    bool alive = mp_context_is_alive(context);
    mp_lock(&context->lock);
    note_ends(context);
    MP_LIST_EACH (link, &context->ended_captures) {
        if (may_dismiss(MP_CONTAINER(link, struct mp_capture, link))) {
            mp_list_remove(link);
            mp_list_append(&dismissed, link);
        }
    }
    mp_unlock(&context->lock);

    MP_LIST_EACH (link, &dismissed) {
        struct mp_capture *capture = MP_CONTAINER(link, struct mp_capture, link);
        if (alive)
            mp_cuda.stream_destroy(capture->witness);
        mp_event_drop(capture->summons);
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
    mp_captures_update(context);
    mp_lock(&context->lock);
    *capture = find(context, stream->key.id);
    if (!*capture)
        result = create(stream, event, capture);
    if (result == CUDA_SUCCESS)
        atomic_fetch_add(&(*capture)->references, 1);
    mp_unlock(&context->lock);
    mp_event_drop(event);
    return result;
}

static bool has_captures(struct mp_context *context)
{
    mp_lock(&context->lock);
    bool had_captures = !mp_list_is_empty(&context->captures);
    mp_unlock(&context->lock);
    if (!had_captures)
        return false;
    mp_captures_update(context);
    mp_lock(&context->lock);
    bool has = !mp_list_is_empty(&context->captures);
    mp_unlock(&context->lock);
    return has;
}

bool mp_capture_has_ended(struct mp_capture *capture)
{
    if (!has_captures(capture->context))
        return true;
    mp_lock(&capture->context->lock);
    bool ended = capture->ended_at != 0;
    mp_unlock(&capture->context->lock);
    return ended;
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
    return mp_has_current_context() && mp_cuda.stream_is_capturing(CU_STREAM_LEGACY, &status) ==
                                           CUDA_ERROR_STREAM_CAPTURE_IMPLICIT;
}
