/* A queue is a ring of fences with no head of its own, so to attach one needs no memory. */
#include "host/fences.h"

#include "os/os.h"
#include "os/size.h"

#include <stdlib.h>

/* Frees alone poll when the fences have doubled, which bounds the events and queues in use. */
#define FEWEST_FENCES_POLLED 64

#define NAP_NANOSECONDS 50000

static struct mp_host_fence *fence_of(struct mp_link *link)
{
    return MP_CONTAINER(link, struct mp_host_fence, link);
}

static struct mp_host_fence *first_of(struct mp_link *queue_link)
{
    return MP_CONTAINER(queue_link, struct mp_host_fence, queue_link);
}

struct mp_host_fence *mp_host_fence_new(struct mp_link *fences, struct mp_context *context)
{
    struct mp_host_fence *fence = malloc(sizeof *fence);
    if (!fence)
        return NULL;
    *fence = (struct mp_host_fence){.key = {.kind = MP_STREAM_ANY, .context = context}};
    mp_list_append(fences, &fence->link);
    return fence;
}

CUresult mp_host_fence_record(struct mp_host_fence *fence, const struct mp_stream *stream)
{
    struct mp_event *event = NULL;
    CUresult result = mp_event_take(stream->key.context, &event);
    if (result == CUDA_SUCCESS)
        result = mp_cuda.event_record(event->handle, stream->handle);
    if (result != CUDA_SUCCESS) {
        mp_event_drop(event);
        return result;
    }
    fence->key = stream->key;
    fence->event = event;
    return CUDA_SUCCESS;
}

CUresult mp_host_fences_cover(struct mp_link *fences, const struct mp_stream *stream)
{
    struct mp_host_fence *fence = mp_host_fence_new(fences, stream->key.context);
    if (!fence)
        return MP_NO_HOST_MEMORY;
    if (stream->key.kind == MP_STREAM_ANY)
        return CUDA_SUCCESS;
    if (stream->key.kind != MP_STREAM_CAPTURING)
        return mp_host_fence_record(fence, stream);

    /* The first fence stays context-wide, for what the stream had queued before the capture. */
    struct mp_capture *capture = NULL;
    fence = mp_host_fence_new(fences, stream->key.context);
    CUresult result = fence ? mp_capture_join(stream, &capture) : MP_NO_HOST_MEMORY;
    if (result == CUDA_SUCCESS) {
        fence->key = stream->key;
        fence->capture = capture;
    }
    return result;
}

static void destroy(struct mp_host_fence *fence)
{
    mp_event_drop(fence->event);
    mp_capture_drop(fence->capture);
    free(fence);
}

void mp_host_fences_discard(struct mp_link *fences)
{
    MP_LIST_EACH (link, fences)
        destroy(fence_of(link));
    mp_list_init(fences);
}

static bool share_a_queue(const struct mp_host_fence *a, const struct mp_host_fence *b)
{
    return a->key.kind == b->key.kind && a->key.context == b->key.context &&
           a->key.name == b->key.name && a->key.id == b->key.id && !a->event == !b->event;
}

static void enqueue(struct mp_host_pool *pool, struct mp_host_fence *fence)
{
    MP_LIST_EACH (queue, &pool->queues) {
        if (share_a_queue(first_of(queue), fence)) {
            mp_list_append(&first_of(queue)->link, &fence->link);
            return;
        }
    }
    mp_list_init(&fence->link);
    mp_list_append(&pool->queues, &fence->queue_link);
}

/* Takes the first fence off its queue. Returns the next, which takes its place, or NULL. */
static struct mp_host_fence *dequeue(struct mp_host_fence *first)
{
    struct mp_host_fence *next = NULL;
    if (!mp_list_is_empty(&first->link)) {
        next = fence_of(first->link.next);
        mp_list_append(&first->queue_link, &next->queue_link);
    }
    mp_list_remove(&first->queue_link);
    mp_list_remove(&first->link);
    return next;
}

static uint64_t context_wide_bytes_of(const struct mp_host_fence *fence)
{
    return fence->key.kind == MP_STREAM_ANY ? fence->block.range->size : 0;
}

static struct mp_host_fence *pass(struct mp_host_pool *pool, struct mp_host_fence *first)
{
    struct mp_host_fence *next = dequeue(first);
    pool->fence_count--;
    pool->context_wide_bytes -= context_wide_bytes_of(first);
    mp_host_block_drop_fence(pool, first->block);
    destroy(first);
    return next;
}

void mp_host_fences_attach(struct mp_host_pool *pool, struct mp_link *fences,
                           struct mp_host_block block)
{
    if (pool->fence_count >= mp_max(pool->poll_at, FEWEST_FENCES_POLLED))
        mp_host_poll(pool);
    MP_LIST_EACH (link, fences) {
        struct mp_host_fence *fence = fence_of(link);
        fence->block = block;
        fence->serial = ++pool->fences_made;
        block.range->fences++;
        pool->fence_count++;
        pool->context_wide_bytes += context_wide_bytes_of(fence);
        enqueue(pool, fence);
    }
    mp_list_init(fences);
}

static CUresult ask(const struct mp_host_fence *fence)
{
    if (fence->event)
        return mp_cuda.event_query(fence->event->handle);
    return fence->capture && atomic_load(&fence->capture->graph_is_gone) ? CUDA_SUCCESS
                                                                         : CUDA_ERROR_NOT_READY;
}

CUresult mp_host_poll(struct mp_host_pool *pool)
{
    CUresult failure = CUDA_SUCCESS;
    MP_LIST_EACH (queue, &pool->queues) {
        struct mp_host_fence *fence = first_of(queue);
        bool has_ended = !mp_context_is_alive(fence->key.context);
        CUresult result = CUDA_SUCCESS;
        while (fence && (has_ended || (result = ask(fence)) == CUDA_SUCCESS))
            fence = pass(pool, fence);
        if (result != CUDA_SUCCESS && result != CUDA_ERROR_NOT_READY)
            failure = result;
    }
    pool->poll_at = 2 * pool->fence_count;
    return failure;
}

void mp_host_nap(struct mp_host_pool *pool)
{
    mp_unlock(&pool->lock);
    mp_os_sleep(NAP_NANOSECONDS);
    mp_lock(&pool->lock);
}

bool mp_host_awaits_event(const struct mp_host_pool *pool, uint64_t serial)
{
    MP_LIST_EACH (queue, &pool->queues) {
        if (first_of(queue)->event && first_of(queue)->serial <= serial)
            return true;
    }
    return false;
}

bool mp_host_awaits_context(const struct mp_host_pool *pool, uint64_t serial)
{
    MP_LIST_EACH (queue, &pool->queues) {
        const struct mp_host_fence *fence = first_of(queue);
        if (fence->key.kind == MP_STREAM_ANY && fence->event && fence->serial <= serial)
            return true;
    }
    return false;
}

/* The oldest context-wide fence without an event, of a given context or of any; or NULL. */
static struct mp_host_fence *first_unrecorded(struct mp_host_pool *pool,
                                              const struct mp_context *context)
{
    struct mp_host_fence *oldest = NULL;
    MP_LIST_EACH (queue, &pool->queues) {
        struct mp_host_fence *fence = first_of(queue);
        if (!fence->event && !fence->capture && (!context || fence->key.context == context) &&
            (!oldest || fence->serial < oldest->serial))
            oldest = fence;
    }
    return oldest;
}

/* Records an event after the context's work, or with no place for one waits for that work. */
static CUresult cover_context(struct mp_context *context, struct mp_event **event)
{
    struct mp_stream whole;
    CUresult result = mp_context_is_alive(context)
                          ? mp_stream_enter(&whole, MILLPOND_ANY_STREAM, context)
                          : CUDA_ERROR_NOT_READY;
    if (result != CUDA_SUCCESS)
        return result;
    if (mp_capture_in_progress())
        result = CUDA_ERROR_NOT_READY;
    else
        result = event ? mp_event_take(context, event) : mp_cuda.context_synchronize();
    if (event && result == CUDA_SUCCESS)
        result = mp_cuda.context_record_event(context->handle, (*event)->handle);
    mp_stream_leave(&whole);
    return result;
}

void mp_host_record_context_wide(struct mp_host_pool *pool)
{
    CUresult result = mp_cuda.context_record_event ? CUDA_SUCCESS : CUDA_ERROR_NOT_SUPPORTED;
    struct mp_host_fence *fence = NULL;
    while (result == CUDA_SUCCESS && (fence = first_unrecorded(pool, NULL)) != NULL) {
        struct mp_event *event = NULL;
        result = cover_context(fence->key.context, &event);
        while (fence && result == CUDA_SUCCESS) {
            struct mp_host_fence *next = dequeue(fence);
            fence->event = mp_event_share(event);
            enqueue(pool, fence);
            fence = next;
        }
        mp_event_drop(event);
    }
}

CUresult mp_host_await_context_wide(struct mp_host_pool *pool)
{
    uint64_t last_serial = pool->fences_made;
    struct mp_host_fence *fence = NULL;
    while ((fence = first_unrecorded(pool, NULL)) != NULL && fence->serial <= last_serial) {
        struct mp_context *context = fence->key.context;
        mp_unlock(&pool->lock);
        CUresult result = cover_context(context, NULL);
        mp_lock(&pool->lock);
        if (result != CUDA_SUCCESS)
            return result == CUDA_ERROR_NOT_READY ? CUDA_SUCCESS : result;
        for (fence = first_unrecorded(pool, context); fence && fence->serial <= last_serial;)
            fence = pass(pool, fence);
    }
    return CUDA_SUCCESS;
}

void mp_host_fences_clear(struct mp_host_pool *pool)
{
    MP_LIST_EACH (queue, &pool->queues) {
        for (struct mp_host_fence *fence = first_of(queue); fence;)
            fence = pass(pool, fence);
    }
}
