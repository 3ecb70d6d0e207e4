#include "stream.h"

#include "calls.h"
#include "capture.h"
#include "queue.h"
#include "report.h"

static struct table stream_table = {
    .kind = HANDLE_STREAM, .object_bytes = sizeof(struct stream), .reuses_handles = true};
static uint64_t last_stream_id;

static bool is_created(const struct stream *stream)
{
    return stream->kind == STREAM_BLOCKING || stream->kind == STREAM_NON_BLOCKING;
}

struct stream *stream_create(struct context *context, enum stream_kind kind)
{
    struct stream *stream = table_create(&stream_table);
    stream->context = context;
    stream->kind = kind;
    stream->id = ++last_stream_id;
    stream->lane = lane_open(stream->id);
    list_append(&context->streams, &stream->in_context);
    live_add(LIVE_STREAMS, is_created(stream));
    return stream;
}

void stream_destroy(struct stream *stream)
{
    struct context *context = stream->context;
    if (stream->capture)
        capture_lose_stream(stream);
    order_after(&context->orphans, &stream->clock);
    if (stream_is_blocking(stream))
        order_after(&context->blocking_orphans, &stream->clock);
    clock_clear(&stream->clock);
    lane_close(stream->lane);
    list_remove(&context->streams, &stream->in_context);
    live_add(LIVE_STREAMS, -is_created(stream));
    table_destroy(&stream_table, &stream->object);
}

static bool is_alive(const struct own_stream *own)
{
    return own->stream && own->context_id == PEEK(own->context->id);
}

void streams_end_thread(const struct thread *thread)
{
    for (size_t i = 0; i < thread->stream_count; i++) {
        if (is_alive(&thread->streams[i]))
            stream_destroy(thread->streams[i].stream);
    }
}

static struct own_stream *own_stream_in(struct context *context)
{
    struct thread *thread = this_thread();
    for (size_t i = 0; i < thread->stream_count; i++) {
        if (thread->streams[i].context == context)
            return &thread->streams[i];
    }
    thread->streams = make_room(thread->streams, &thread->stream_capacity, thread->stream_count + 1,
                                sizeof *thread->streams);
    thread->streams[thread->stream_count] = (struct own_stream){.context = context};
    return &thread->streams[thread->stream_count++];
}

static struct stream *per_thread_stream(struct context *context)
{
    struct own_stream *own = own_stream_in(context);
    if (!is_alive(own)) {
        own->context_id = PEEK(context->id);
        own->stream = stream_create(context, STREAM_PER_THREAD);
    }
    return own->stream;
}

static bool is_default(CUstream handle)
{
    return !handle || handle == CU_STREAM_LEGACY || handle == CU_STREAM_PER_THREAD;
}

CUresult stream_find(CUstream handle, struct stream **stream)
{
    if (is_default(handle)) {
        struct context *context = NULL;
        TRY(context_current(&context));
        *stream = handle == CU_STREAM_PER_THREAD ? per_thread_stream(context)
                                                 : PEEK(context->legacy_stream);
        return CUDA_SUCCESS;
    }
    *stream = table_find(&stream_table, (uintptr_t)handle);
    if (*stream && is_created(*stream))
        return CUDA_SUCCESS;
    report_bad_handle("stream", (uintptr_t)handle);
    return CUDA_ERROR_INVALID_HANDLE;
}

CUresult stream_find_unlocked(CUstream handle, struct stream **stream)
{
    if (handle != CU_STREAM_PER_THREAD)
        return stream_find(handle, stream);
    struct context *context = NULL;
    TRY(context_current(&context));
    if (is_alive(own_stream_in(context)))
        return stream_find(handle, stream);
    HOLD_LOCK();
    return stream_find(handle, stream);
}

static void follow_blocking_streams(struct stream *legacy)
{
    const struct context *context = legacy->context;
    for (struct link *link = context->streams.first; link; link = link->next) {
        const struct stream *other = CONTAINER(link, struct stream, in_context);
        if (stream_is_blocking(other))
            clock_join(&legacy->clock, &other->clock);
    }
    order_after(&legacy->clock, &context->blocking_orphans);
}

CUresult stream_use(CUstream handle, struct stream **stream)
{
    TRY(stream_find(handle, stream));
    struct stream *found = *stream;
    TRY(capture_check_use(found));
    if (found->kind == STREAM_LEGACY)
        follow_blocking_streams(found);
    else if (stream_is_blocking(found) && !found->capture)
        order_after(&found->clock, &PEEK(found->context->legacy_stream)->clock);
    return CUDA_SUCCESS;
}

CUresult stream_submit(struct stream *stream, const struct work *work)
{
    TRY(work_check(work, stream->context));
    if (stream->capture)
        capture_add(stream, work);
    else
        queue_submit(stream->lane, &stream->clock, work);
    return CUDA_SUCCESS;
}

CUresult stream_use_and_submit(CUstream handle, const struct work *work)
{
    struct stream *stream = NULL;
    TRY(stream_use(handle, &stream));
    return stream_submit(stream, work);
}

CUresult cuStreamCreate(CUstream *handle, unsigned flags)
{
    ENTER(cuStreamCreate);
    struct context *context = NULL;
    TRY(context_current(&context));
    if (!handle || flags > CU_STREAM_NON_BLOCKING)
        return CUDA_ERROR_INVALID_VALUE;
    struct stream *stream = stream_create(context, flags ? STREAM_NON_BLOCKING : STREAM_BLOCKING);
    *handle = object_handle(&stream->object);
    return CUDA_SUCCESS;
}

CUresult cuStreamDestroy_v2(CUstream handle)
{
    ENTER(cuStreamDestroy_v2);
    if (is_default(handle))
        return CUDA_ERROR_INVALID_HANDLE;
    struct stream *stream = NULL;
    TRY(stream_find(handle, &stream));
    stream_destroy(stream);
    return CUDA_SUCCESS;
}

CUresult cuStreamGetFlags(CUstream handle, unsigned *flags)
{
    ENTER(cuStreamGetFlags);
    if (!flags)
        return CUDA_ERROR_INVALID_VALUE;
    struct stream *stream = NULL;
    TRY(stream_find(handle, &stream));
    *flags = stream->kind == STREAM_NON_BLOCKING ? CU_STREAM_NON_BLOCKING : 0;
    return CUDA_SUCCESS;
}

CUresult cuStreamGetPriority(CUstream handle, int *priority)
{
    ENTER(cuStreamGetPriority);
    if (!priority)
        return CUDA_ERROR_INVALID_VALUE;
    struct stream *stream = NULL;
    *priority = 0;
    return stream_find(handle, &stream);
}

CUresult cuStreamGetCtx(CUstream handle, CUcontext *context)
{
    ADMIT(cuStreamGetCtx);
    if (!context)
        return CUDA_ERROR_INVALID_VALUE;
    struct stream *stream = NULL;
    TRY(stream_find_unlocked(handle, &stream));
    if (capture_concerns(stream)) {
        HOLD_LOCK();
        TRY(capture_check_use(stream));
    }
    *context = object_handle(&stream->context->object);
    return CUDA_SUCCESS;
}

CUresult cuStreamGetId(CUstream handle, unsigned long long *id)
{
    ADMIT(cuStreamGetId);
    if (!id)
        return CUDA_ERROR_INVALID_VALUE;
    struct stream *stream = NULL;
    TRY(stream_find_unlocked(handle, &stream));
    if (capture_concerns(stream)) {
        HOLD_LOCK();
        TRY(capture_forbid_stream_call(stream));
    }
    *id = stream->id;
    return CUDA_SUCCESS;
}

/* Finds a stream whose progress the host wants to know. */
static CUresult observe(CUstream handle, struct stream **stream)
{
    TRY(stream_find(handle, stream));
    TRY(capture_forbid_stream_call(*stream));
    TRY(captures_forbid_unsafe_call());
    if ((*stream)->kind == STREAM_LEGACY)
        follow_blocking_streams(*stream);
    return CUDA_SUCCESS;
}

CUresult cuStreamQuery(CUstream handle)
{
    ENTER(cuStreamQuery);
    struct stream *stream = NULL;
    TRY(observe(handle, &stream));
    return queue_query(&stream->clock);
}

CUresult cuStreamSynchronize(CUstream handle)
{
    ENTER(cuStreamSynchronize);
    struct stream *stream = NULL;
    TRY(observe(handle, &stream));
    queue_wait(&stream->clock);
    return CUDA_SUCCESS;
}

CUresult cuStreamWaitValue32_v2(CUstream stream, CUdeviceptr source, uint32_t word, unsigned flags)
{
    ENTER(cuStreamWaitValue32_v2);
    if (source % sizeof word != 0 || flags > GATE_NOR)
        return CUDA_ERROR_INVALID_VALUE;
    struct work work = {.kind = WORK_GATE, .source.address = source, .bytes = sizeof word};
    work.value = word;
    work.comparison = (enum comparison)flags;
    return stream_use_and_submit(stream, &work);
}

CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void *argument)
{
    ENTER(cuLaunchHostFunc);
    struct work work = {.kind = WORK_HOST_FUNCTION, .function = function, .argument = argument};
    return function ? stream_use_and_submit(stream, &work) : CUDA_ERROR_INVALID_VALUE;
}
