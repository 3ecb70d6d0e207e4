/*
 * Each stream that joins a capture adds a branch to its graph. Captured clocks use branches as
 * lanes, so forks and joins work as they do for real work, and a launch only has to translate.
 */
#include "capture.h"

#include "calls.h"
#include "graph.h"

#include <stdlib.h>

struct capture {
    struct link link;
    uint64_t id;
    CUstreamCaptureMode mode;
    uint64_t thread_number;
    struct stream *origin;
    /* The origin too. */
    struct list streams;
    struct graph *graph;
    /* The last node of every branch. */
    struct clock leaves;
    bool is_invalidated;
};

static struct list captures;
static uint64_t last_capture_id;

static struct capture *capture_of(struct link *link)
{
    return CONTAINER(link, struct capture, link);
}

static struct stream *stream_of(struct link *link)
{
    return CONTAINER(link, struct stream, in_capture);
}

static struct capture *find(uint64_t id)
{
    for (struct link *link = captures.first; link; link = link->next) {
        if (capture_of(link)->id == id)
            return capture_of(link);
    }
    return NULL;
}

static CUresult invalidate(struct capture *capture, CUresult cause)
{
    capture->is_invalidated = true;
    for (struct link *link = capture->streams.first; link; link = link->next)
        POKE(stream_of(link)->capture_status, CU_STREAM_CAPTURE_STATUS_INVALIDATED);
    return cause;
}

static void join(struct capture *capture, struct stream *stream)
{
    stream->capture = capture;
    stream->branch = capture->graph->plan.branch_count++;
    list_append(&capture->streams, &stream->in_capture);
    POKE(stream->capture_status, CU_STREAM_CAPTURE_STATUS_ACTIVE);
    BUMP(stream->context->blocking_captures, stream_is_blocking(stream));
}

static void leave(struct stream *stream)
{
    list_remove(&stream->capture->streams, &stream->in_capture);
    stream->capture = NULL;
    clock_clear(&stream->captured);
    POKE(stream->capture_status, CU_STREAM_CAPTURE_STATUS_NONE);
    BUMP(stream->context->blocking_captures, -stream_is_blocking(stream));
}

/* Returns the graph, which is now the caller's. */
static struct graph *end(struct capture *capture)
{
    struct graph *graph = capture->graph;
    graph->is_being_captured = false;
    while (capture->streams.first)
        leave(stream_of(capture->streams.first));
    list_remove(&captures, &capture->link);
    clock_clear(&capture->leaves);
    free(capture);
    return graph;
}

void capture_lose_stream(struct stream *stream)
{
    if (stream == stream->capture->origin)
        graph_destroy(end(stream->capture));
    else
        leave(stream);
}

static bool waits_for_a_capture(struct stream *stream)
{
    return stream->kind == STREAM_LEGACY && PEEK(stream->context->blocking_captures) > 0;
}

bool capture_concerns(struct stream *stream)
{
    return PEEK(stream->capture_status) != CU_STREAM_CAPTURE_STATUS_NONE ||
           waits_for_a_capture(stream);
}

CUresult capture_check_use(struct stream *stream)
{
    if (stream->capture && stream->capture->is_invalidated)
        return CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
    if (!waits_for_a_capture(stream))
        return CUDA_SUCCESS;
    for (struct link *link = stream->context->streams.first; link; link = link->next) {
        const struct stream *other = CONTAINER(link, struct stream, in_context);
        if (other->capture && stream_is_blocking(other))
            invalidate(other->capture, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
    }
    return CUDA_ERROR_STREAM_CAPTURE_IMPLICIT;
}

CUresult capture_forbid_stream_call(struct stream *stream)
{
    TRY(capture_check_use(stream));
    return stream->capture ? invalidate(stream->capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED)
                           : CUDA_SUCCESS;
}

CUresult capture_forbid_event_call(const struct event *event)
{
    if (event->capture_id == 0)
        return CUDA_SUCCESS;
    struct capture *capture = find(event->capture_id);
    return capture ? invalidate(capture, CUDA_ERROR_CAPTURED_EVENT) : CUDA_ERROR_INVALID_VALUE;
}

CUresult captures_forbid_context_call(const struct context *context)
{
    CUresult result = CUDA_SUCCESS;
    for (struct link *link = context->streams.first; link; link = link->next) {
        const struct stream *stream = CONTAINER(link, struct stream, in_context);
        if (stream->capture)
            result = invalidate(stream->capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    }
    return result;
}

static bool binds(const struct capture *capture, const struct thread *thread)
{
    if (thread->capture_mode == CU_STREAM_CAPTURE_MODE_RELAXED)
        return false;
    if (capture->thread_number == thread->number)
        return capture->mode != CU_STREAM_CAPTURE_MODE_RELAXED;
    return capture->mode == CU_STREAM_CAPTURE_MODE_GLOBAL &&
           thread->capture_mode == CU_STREAM_CAPTURE_MODE_GLOBAL;
}

CUresult captures_forbid_unsafe_call(void)
{
    CUresult result = CUDA_SUCCESS;
    for (struct link *link = captures.first; link; link = link->next) {
        if (binds(capture_of(link), this_thread()))
            result = invalidate(capture_of(link), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    }
    return result;
}

void capture_add(struct stream *stream, const struct work *work)
{
    struct capture *capture = stream->capture;
    struct node node = {*work, stream->context, stream->branch, stream->captured};
    /* A graph reads pageable memory at each launch. */
    node.work.needs_staging = false;
    plan_add(&capture->graph->plan, &node);
    struct moment moment = {stream->branch, clock_tick(&capture->leaves, stream->branch) + 1};
    clock_raise(&stream->captured, moment);
    clock_raise(&capture->leaves, moment);
}

void capture_record(const struct stream *stream, struct event *event)
{
    event->capture_id = stream->capture->id;
    clock_join(&event->clock, &stream->captured);
}

CUresult capture_wait(struct stream *stream, const struct event *event)
{
    if (!event->was_recorded)
        return CUDA_SUCCESS;
    if (event->capture_id == 0)
        return invalidate(stream->capture, CUDA_ERROR_STREAM_CAPTURE_ISOLATION);
    struct capture *capture = find(event->capture_id);
    if (!capture)
        return CUDA_ERROR_INVALID_VALUE;
    if (capture->is_invalidated)
        return CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
    if (stream->kind == STREAM_LEGACY)
        return invalidate(capture, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
    if (stream->capture && stream->capture != capture)
        return invalidate(capture, invalidate(stream->capture, CUDA_ERROR_STREAM_CAPTURE_MERGE));
    if (!stream->capture)
        join(capture, stream);
    clock_join(&stream->captured, &event->clock);
    return CUDA_SUCCESS;
}

CUresult cuStreamBeginCapture_v2(CUstream handle, CUstreamCaptureMode mode)
{
    ENTER(cuStreamBeginCapture_v2);
    if ((unsigned)mode > CU_STREAM_CAPTURE_MODE_RELAXED)
        return CUDA_ERROR_INVALID_VALUE;
    struct stream *stream = NULL;
    TRY(stream_find(handle, &stream));
    if (stream->kind == STREAM_LEGACY)
        return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
    if (stream->capture)
        return CUDA_ERROR_ILLEGAL_STATE;
    struct capture *capture = new_zeroed(sizeof *capture);
    capture->id = ++last_capture_id;
    capture->mode = mode;
    capture->thread_number = this_thread()->number;
    capture->origin = stream;
    capture->graph = graph_create();
    capture->graph->is_being_captured = true;
    list_append(&captures, &capture->link);
    join(capture, stream);
    return CUDA_SUCCESS;
}

/* A branch without nodes has no leaf, and so need not rejoin. */
static CUresult verdict(const struct capture *capture)
{
    if (capture->mode != CU_STREAM_CAPTURE_MODE_RELAXED &&
        capture->thread_number != this_thread()->number)
        return CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD;
    if (capture->is_invalidated)
        return CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
    for (size_t i = 0; i < capture->leaves.count; i++) {
        struct moment leaf = capture->leaves.moments[i];
        if (clock_tick(&capture->origin->captured, leaf.lane) < leaf.tick)
            return CUDA_ERROR_STREAM_CAPTURE_UNJOINED;
    }
    return CUDA_SUCCESS;
}

CUresult cuStreamEndCapture(CUstream handle, CUgraph *graph_handle)
{
    ENTER(cuStreamEndCapture);
    if (graph_handle)
        *graph_handle = NULL;
    struct stream *stream = NULL;
    TRY(stream_find(handle, &stream));
    if (!stream->capture)
        return CUDA_ERROR_ILLEGAL_STATE;
    if (stream != stream->capture->origin)
        return invalidate(stream->capture, CUDA_ERROR_STREAM_CAPTURE_UNMATCHED);
    CUresult result = verdict(stream->capture);
    struct graph *graph = end(stream->capture);
    if (result == CUDA_SUCCESS && graph_handle)
        *graph_handle = object_handle(&graph->object);
    else
        graph_destroy(graph);
    return result;
}

static CUresult read_status(struct stream *stream, CUstreamCaptureStatus *status)
{
    if (!status)
        return CUDA_ERROR_INVALID_VALUE;
    if (waits_for_a_capture(stream))
        return CUDA_ERROR_STREAM_CAPTURE_IMPLICIT;
    *status = (CUstreamCaptureStatus)PEEK(stream->capture_status);
    return CUDA_SUCCESS;
}

CUresult cuStreamIsCapturing(CUstream handle, CUstreamCaptureStatus *status)
{
    ADMIT(cuStreamIsCapturing);
    struct stream *stream = NULL;
    TRY(stream_find_unlocked(handle, &stream));
    return read_status(stream, status);
}

static CUresult describe(CUstream handle, CUstreamCaptureStatus *status, cuuint64_t *id,
                         CUgraph *graph)
{
    struct stream *stream = NULL;
    TRY(stream_find(handle, &stream));
    TRY(read_status(stream, status));
    bool is_active = *status == CU_STREAM_CAPTURE_STATUS_ACTIVE;
    if (id)
        *id = is_active ? stream->capture->id : 0;
    if (graph)
        *graph = is_active ? object_handle(&stream->capture->graph->object) : NULL;
    return CUDA_SUCCESS;
}

CUresult cuStreamGetCaptureInfo(CUstream handle, CUstreamCaptureStatus *status, cuuint64_t *id)
{
    ENTER(cuStreamGetCaptureInfo);
    return describe(handle, status, id, NULL);
}

/* No call takes a node, so the dependencies are always given as none. */
CUresult cuStreamGetCaptureInfo_v2(CUstream handle, CUstreamCaptureStatus *status, cuuint64_t *id,
                                   CUgraph *graph, const CUgraphNode **dependencies, size_t *count)
{
    ENTER(cuStreamGetCaptureInfo_v2);
    if (dependencies)
        *dependencies = NULL;
    if (count)
        *count = 0;
    return describe(handle, status, id, graph);
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode)
{
    ADMIT(cuThreadExchangeStreamCaptureMode);
    if (!mode || (unsigned)*mode > CU_STREAM_CAPTURE_MODE_RELAXED)
        return CUDA_ERROR_INVALID_VALUE;
    CUstreamCaptureMode previous = this_thread()->capture_mode;
    this_thread()->capture_mode = *mode;
    *mode = previous;
    return CUDA_SUCCESS;
}
