#include "event.h"

#include "calls.h"
#include "capture.h"
#include "queue.h"
#include "report.h"

/* Blocking sync, no timing, and interprocess. */
enum {
    ALL_EVENT_FLAGS = 7
};

static struct table event_table = {.kind = HANDLE_EVENT, .object_bytes = sizeof(struct event)};

CUresult event_find(CUevent handle, struct event **event)
{
    *event = table_find(&event_table, (uintptr_t)handle);
    if (*event)
        return CUDA_SUCCESS;
    report_bad_handle("event", (uintptr_t)handle);
    return CUDA_ERROR_INVALID_HANDLE;
}

void event_start_record(struct event *event)
{
    event->was_recorded = true;
    event->clock.count = 0;
    event->capture_id = 0;
}

static void destroy(struct event *event)
{
    clock_clear(&event->clock);
    table_destroy(&event_table, &event->object);
    live_add(LIVE_EVENTS, -1);
}

void events_end_context(const struct context *context)
{
    for (uint32_t index = 0; index < event_table.slots; index++) {
        struct event *event = table_at(&event_table, index);
        if (event && event->context == context)
            destroy(event);
    }
}

CUresult cuEventCreate(CUevent *handle, unsigned flags)
{
    ENTER(cuEventCreate);
    struct context *context = NULL;
    TRY(context_current(&context));
    if (!handle || flags > ALL_EVENT_FLAGS)
        return CUDA_ERROR_INVALID_VALUE;
    struct event *event = table_create(&event_table);
    event->context = context;
    live_add(LIVE_EVENTS, 1);
    *handle = object_handle(&event->object);
    return CUDA_SUCCESS;
}

CUresult cuEventDestroy_v2(CUevent handle)
{
    ENTER(cuEventDestroy_v2);
    struct event *event = NULL;
    TRY(event_find(handle, &event));
    destroy(event);
    return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent handle, CUstream stream_handle)
{
    ENTER(cuEventRecord);
    struct event *event = NULL;
    struct stream *stream = NULL;
    TRY(event_find(handle, &event));
    TRY(stream_use(stream_handle, &stream));
    if (event->context != stream->context)
        return CUDA_ERROR_INVALID_HANDLE;
    event_start_record(event);
    if (stream->capture)
        capture_record(stream, event);
    else if (!call_is_sabotaged(CALL_cuEventRecord))
        order_after(&event->clock, &stream->clock);
    return CUDA_SUCCESS;
}

/* Finds an event whose progress the host wants to know. */
static CUresult observe(CUevent handle, struct event **event)
{
    TRY(event_find(handle, event));
    TRY(capture_forbid_event_call(*event));
    return captures_forbid_unsafe_call();
}

CUresult cuEventQuery(CUevent handle)
{
    ENTER(cuEventQuery);
    struct event *event = NULL;
    TRY(observe(handle, &event));
    return queue_query(&event->clock);
}

CUresult cuEventSynchronize(CUevent handle)
{
    ENTER(cuEventSynchronize);
    struct event *event = NULL;
    TRY(observe(handle, &event));
    queue_wait(&event->clock);
    return CUDA_SUCCESS;
}

CUresult cuStreamWaitEvent(CUstream stream_handle, CUevent handle, unsigned flags)
{
    ENTER(cuStreamWaitEvent);
    if (flags != 0)
        return CUDA_ERROR_INVALID_VALUE;
    struct event *event = NULL;
    struct stream *stream = NULL;
    TRY(event_find(handle, &event));
    TRY(stream_use(stream_handle, &stream));
    if (stream->capture || event->capture_id != 0)
        return capture_wait(stream, event);
    if (!call_is_sabotaged(CALL_cuStreamWaitEvent))
        order_after(&stream->clock, &event->clock);
    return CUDA_SUCCESS;
}
