#include "order/context.h"

#include <stdlib.h>

/* Newest first. Readers take no lock; writers take this one. */
static _Atomic(struct mp_context *) contexts;
static struct mp_lock contexts_lock;

struct mp_context *mp_contexts(void)
{
    return atomic_load(&contexts);
}

static CUresult read_id(const struct mp_context *context, unsigned long long *id)
{
    if (!context->canary)
        return mp_cuda.context_get_id(context->handle, id);
    return mp_cuda.pointer_get_attribute(id, CU_POINTER_ATTRIBUTE_BUFFER_ID,
                                         (uintptr_t)context->canary);
}

/* The driver has destroyed the events already. */
static void mark_dead(struct mp_context *context)
{
    mp_lock(&context->lock);
    atomic_store(&context->dead, true);
    while (context->spare_events) {
        struct mp_event *event = context->spare_events;
        context->spare_events = event->next_spare;
        free(event);
    }
    mp_unlock(&context->lock);
}

bool mp_context_is_alive(struct mp_context *context)
{
    if (atomic_load(&context->dead))
        return false;
    unsigned long long id = 0;
    CUresult result = read_id(context, &id);
    /* Any other failure proves nothing, and to bury a living context would lose its blocks. */
    CUresult gone = context->canary ? CUDA_ERROR_INVALID_VALUE : CUDA_ERROR_CONTEXT_IS_DESTROYED;
    if (result == CUDA_SUCCESS ? id == context->id : result != gone)
        return true;
    mark_dead(context);
    return false;
}

static struct mp_context *find(CUcontext handle)
{
    for (struct mp_context *context = mp_contexts(); context; context = context->older) {
        if (context->handle == handle)
            return mp_context_is_alive(context) ? context : NULL;
    }
    return NULL;
}

static bool primary_is_active(int device)
{
    unsigned flags = 0;
    int active = 0;
    return mp_cuda.primary_get_state(device, &flags, &active) == CUDA_SUCCESS && active;
}

static bool is_primary(const struct mp_context *context)
{
    CUcontext primary = NULL;
    if (!primary_is_active(context->device) ||
        mp_cuda.primary_retain(&primary, context->device) != CUDA_SUCCESS)
        return false;
    mp_cuda.primary_release(context->device);
    return primary == context->handle;
}

/* After a reset the primary context stays current but dead. The runtime would start it again. */
static CUresult revive(const struct mp_context *context)
{
    size_t free_bytes = 0;
    size_t total_bytes = 0;
    CUresult result = mp_cuda.mem_get_info(&free_bytes, &total_bytes);
    if (result != CUDA_ERROR_CONTEXT_IS_DESTROYED)
        return result;
    CUcontext primary = NULL;
    result = mp_cuda.primary_retain(&primary, context->device);
    if (result != CUDA_SUCCESS || primary == context->handle)
        return result;
    mp_cuda.primary_release(context->device);
    return CUDA_ERROR_CONTEXT_IS_DESTROYED;
}

static CUresult describe(struct mp_context *context)
{
    CUresult result = mp_cuda.context_get_device(&context->device);
    if (result == CUDA_SUCCESS)
        result = revive(context);
    if (result == CUDA_SUCCESS && !(mp_cuda.context_get_id && is_primary(context)))
        result = mp_cuda.host_alloc(&context->canary, 1, 0);
    /* If this fails the canary stays until the context ends: freeing it would wait for the GPU. */
    return result == CUDA_SUCCESS ? read_id(context, &context->id) : result;
}

static CUresult create(CUcontext handle, struct mp_context **created)
{
    struct mp_context *context = calloc(1, sizeof *context);
    if (!context)
        return MP_NO_HOST_MEMORY;
    context->handle = handle;
    CUresult result = describe(context);
    if (result != CUDA_SUCCESS) {
        free(context);
        return result;
    }
    mp_list_init(&context->captures);
    mp_list_init(&context->ended_captures);
    context->older = atomic_load(&contexts);
    atomic_store(&contexts, context);
    *created = context;
    return CUDA_SUCCESS;
}

CUresult mp_context_of_current(CUcontext handle, struct mp_context **context)
{
    *context = find(handle);
    if (*context)
        return CUDA_SUCCESS;
    mp_lock(&contexts_lock);
    *context = find(handle);
    CUresult result = *context ? CUDA_SUCCESS : create(handle, context);
    mp_unlock(&contexts_lock);
    return result;
}

CUresult mp_context_default(CUcontext *handle)
{
    static _Atomic(CUcontext) retained;
    *handle = atomic_load(&retained);
    if (*handle && primary_is_active(0))
        return CUDA_SUCCESS;
    CUresult result = mp_cuda.primary_retain(handle, 0);
    if (result == CUDA_SUCCESS)
        atomic_store(&retained, *handle);
    return result;
}

CUresult mp_contexts_synchronize(void)
{
    for (struct mp_context *context = mp_contexts(); context; context = context->older) {
        if (!mp_context_is_alive(context))
            continue;
        CUresult result = mp_cuda.context_push(context->handle);
        if (result != CUDA_SUCCESS)
            return result;
        result = mp_cuda.context_synchronize();
        CUcontext popped = NULL;
        mp_cuda.context_pop(&popped);
        if (result != CUDA_SUCCESS)
            return result;
    }
    return CUDA_SUCCESS;
}

static CUresult create_event(struct mp_context *context, struct mp_event **created)
{
    struct mp_event *event = calloc(1, sizeof *event);
    if (!event)
        return MP_NO_HOST_MEMORY;
    CUresult result = mp_cuda.event_create(&event->handle, CU_EVENT_DISABLE_TIMING);
    if (result != CUDA_SUCCESS) {
        free(event);
        return result;
    }
    event->context = context;
    *created = event;
    return CUDA_SUCCESS;
}

CUresult mp_event_take(struct mp_context *context, struct mp_event **event)
{
    mp_lock(&context->lock);
    *event = context->spare_events;
    if (*event)
        context->spare_events = (*event)->next_spare;
    mp_unlock(&context->lock);

    CUresult result = *event ? CUDA_SUCCESS : create_event(context, event);
    if (result == CUDA_SUCCESS)
        atomic_store_explicit(&(*event)->references, 1, memory_order_relaxed);
    return result;
}

struct mp_event *mp_event_share(struct mp_event *event)
{
    atomic_fetch_add(&event->references, 1);
    return event;
}

void mp_event_drop(struct mp_event *event)
{
    if (!event || atomic_fetch_sub(&event->references, 1) > 1)
        return;
    struct mp_context *context = event->context;
    mp_lock(&context->lock);
    if (atomic_load(&context->dead)) {
        free(event);
    } else {
        event->next_spare = context->spare_events;
        context->spare_events = event;
    }
    mp_unlock(&context->lock);
}
