/* The current context, and the calls that act on a whole context. */
#include "context.h"

#include "calls.h"
#include "capture.h"
#include "device.h"
#include "queue.h"
#include "report.h"

struct table context_table = {
    .kind = HANDLE_CONTEXT, .object_bytes = sizeof(struct context), .reuses_handles = true};

static CUcontext current_handle(void)
{
    const struct thread *thread = this_thread();
    return thread->context_count > 0 ? thread->contexts[thread->context_count - 1] : NULL;
}

static CUresult check_handle(CUcontext handle)
{
    if (table_find(&context_table, (uintptr_t)handle))
        return CUDA_SUCCESS;
    report_bad_handle("context", (uintptr_t)handle);
    return handle ? CUDA_ERROR_CONTEXT_IS_DESTROYED : CUDA_ERROR_INVALID_CONTEXT;
}

static CUresult find_active(CUcontext handle, struct context **context)
{
    *context = table_find(&context_table, (uintptr_t)handle);
    if (*context && PEEK((*context)->id) != 0)
        return CUDA_SUCCESS;
    return handle ? CUDA_ERROR_CONTEXT_IS_DESTROYED : CUDA_ERROR_INVALID_CONTEXT;
}

CUresult context_find(CUcontext handle, struct context **context)
{
    TRY(check_handle(handle));
    return find_active(handle, context);
}

CUresult context_current(struct context **context)
{
    return find_active(current_handle(), context);
}

static CUresult find_or_current(CUcontext handle, struct context **context)
{
    return handle ? context_find(handle, context) : context_current(context);
}

/* Adds all work queued in the context to `clock`. */
static void add_queued_work(const struct context *context, struct clock *clock)
{
    for (struct link *link = context->streams.first; link; link = link->next)
        clock_join(clock, &CONTAINER(link, struct stream, in_context)->clock);
    order_after(clock, &context->orphans);
}

void context_wait(const struct context *context)
{
    struct clock all = {0};
    add_queued_work(context, &all);
    queue_wait(&all);
    clock_clear(&all);
}

void context_push(CUcontext handle)
{
    struct thread *thread = this_thread();
    thread->contexts = make_room(thread->contexts, &thread->context_capacity,
                                 thread->context_count + 1, sizeof(CUcontext));
    thread->contexts[thread->context_count++] = handle;
}

CUresult cuCtxGetCurrent(CUcontext *handle)
{
    ADMIT(cuCtxGetCurrent);
    if (!handle)
        return CUDA_ERROR_INVALID_VALUE;
    *handle = current_handle();
    return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext handle)
{
    ADMIT(cuCtxSetCurrent);
    if (handle)
        TRY(check_handle(handle));
    if (current_handle())
        this_thread()->context_count--;
    if (handle)
        context_push(handle);
    return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent_v2(CUcontext handle)
{
    ADMIT(cuCtxPushCurrent_v2);
    TRY(check_handle(handle));
    context_push(handle);
    return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent_v2(CUcontext *handle)
{
    ADMIT(cuCtxPopCurrent_v2);
    if (!current_handle())
        return CUDA_ERROR_INVALID_CONTEXT;
    if (handle)
        *handle = current_handle();
    this_thread()->context_count--;
    return CUDA_SUCCESS;
}

/* Answers for a primary context that was reset, too. */
CUresult cuCtxGetDevice(CUdevice *device)
{
    ADMIT(cuCtxGetDevice);
    if (!device)
        return CUDA_ERROR_INVALID_VALUE;
    const struct context *context = table_find(&context_table, (uintptr_t)current_handle());
    if (!context)
        return current_handle() ? CUDA_ERROR_CONTEXT_IS_DESTROYED : CUDA_ERROR_INVALID_CONTEXT;
    *device = context->device;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetId(CUcontext handle, unsigned long long *id)
{
    ADMIT(cuCtxGetId);
    if (!id)
        return CUDA_ERROR_INVALID_VALUE;
    struct context *context = NULL;
    TRY(find_or_current(handle, &context));
    *id = PEEK(context->id);
    return CUDA_SUCCESS;
}

CUresult cuCtxSynchronize(void)
{
    ENTER(cuCtxSynchronize);
    struct context *context = NULL;
    TRY(context_current(&context));
    TRY(captures_forbid_context_call(context));
    context_wait(context);
    return CUDA_SUCCESS;
}

CUresult cuCtxRecordEvent(CUcontext handle, CUevent event_handle)
{
    ENTER(cuCtxRecordEvent);
    struct context *context = NULL;
    struct event *event = NULL;
    TRY(find_or_current(handle, &context));
    TRY(event_find(event_handle, &event));
    if (event->context != context)
        return CUDA_ERROR_INVALID_HANDLE;
    TRY(captures_forbid_context_call(context));
    event_start_record(event);
    if (!call_is_sabotaged(CALL_cuCtxRecordEvent))
        add_queued_work(context, &event->clock);
    return CUDA_SUCCESS;
}

/* The current context's permission to use the peer's memory. */
static CUresult find_permission(CUcontext peer_handle, bool **permission)
{
    struct context *context = NULL;
    struct context *peer = NULL;
    TRY(context_current(&context));
    TRY(context_find(peer_handle, &peer));
    *permission = &context->peers[peer->device];
    if (!devices_can_be_peers(context->device, peer->device))
        return CUDA_ERROR_PEER_ACCESS_UNSUPPORTED;
    return CUDA_SUCCESS;
}

CUresult cuCtxEnablePeerAccess(CUcontext peer, unsigned flags)
{
    ENTER(cuCtxEnablePeerAccess);
    if (flags != 0)
        return CUDA_ERROR_INVALID_VALUE;
    bool *permission = NULL;
    TRY(find_permission(peer, &permission));
    if (*permission)
        return CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED;
    *permission = true;
    return CUDA_SUCCESS;
}

CUresult cuCtxDisablePeerAccess(CUcontext peer)
{
    ENTER(cuCtxDisablePeerAccess);
    bool *permission = NULL;
    TRY(find_permission(peer, &permission));
    if (!*permission)
        return CUDA_ERROR_PEER_ACCESS_NOT_ENABLED;
    *permission = false;
    return CUDA_SUCCESS;
}

CUresult cuMemGetInfo_v2(size_t *free_bytes, size_t *total_bytes)
{
    ENTER(cuMemGetInfo_v2);
    struct context *context = NULL;
    TRY(context_current(&context));
    if (free_bytes)
        *free_bytes = device_free_bytes(context->device);
    if (total_bytes)
        *total_bytes = profile.memory_bytes;
    return CUDA_SUCCESS;
}
