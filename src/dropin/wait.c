#include "dropin/wait.h"

#include "dropin/gates.h"
#include "dropin/peers.h"

/* An event after all the work of the current context, or NULL. */
static struct mp_event *record(struct mp_cache *cache, struct mp_context *context)
{
    struct mp_event *event = NULL;
    if (!context || !mp_cuda.context_record_event || !mp_wide_call_begin(cache))
        return NULL;
    if (mp_event_take(context, &event) == CUDA_SUCCESS &&
        mp_cuda.context_record_event(context->handle, event->handle) != CUDA_SUCCESS) {
        mp_event_drop(event);
        event = NULL;
    }
    mp_wide_call_end(cache);
    return event;
}

/*
 * The same, for the cache's own context. The driver records one event at a time, and any whose
 * recording began after this call did covers all that this call must.
 */
static struct mp_event *record_or_share(struct mp_cache *cache, struct mp_context *context)
{
    uint64_t begun = atomic_load(&cache->records_begun);
    mp_lock(&cache->record_lock);
    if (atomic_load(&cache->records_begun) == begun || !cache->last_record) {
        atomic_fetch_add(&cache->records_begun, 1);
        mp_event_drop(cache->last_record);
        cache->last_record = record(cache, context);
    }
    struct mp_event *event = cache->last_record ? mp_event_share(cache->last_record) : NULL;
    mp_unlock(&cache->record_lock);
    return event;
}

/* A capture may have begun since the event was recorded. */
static CUresult ask(CUresult (*call)(CUevent), struct mp_event *event)
{
    if (!event)
        return CUDA_ERROR_NOT_READY;
    struct mp_relaxation relaxation = mp_relax();
    CUresult result = relaxation.result == CUDA_SUCCESS ? call(event->handle) : relaxation.result;
    mp_relax_end(relaxation);
    mp_event_drop(event);
    return result;
}

/* To wait for an event keeps the gate shut only while it is recorded. */
static bool wait_for_current(struct mp_cache *cache, struct mp_context *context)
{
    if (mp_cuda.context_record_event) {
        bool is_own = context == atomic_load(&cache->context);
        struct mp_event *event = is_own ? record_or_share(cache, context) : record(cache, context);
        return ask(mp_cuda.event_synchronize, event) == CUDA_SUCCESS;
    }
    if (!mp_wide_call_begin(cache))
        return false;
    CUresult result = mp_cuda.context_synchronize();
    mp_wide_call_end(cache);
    return result == CUDA_SUCCESS;
}

static bool has_no_work(struct mp_cache *cache, struct mp_context *context)
{
    return ask(mp_cuda.event_query, record(cache, context)) == CUDA_SUCCESS;
}

/*
 * A free of device memory waits for its peers. Whether one of pinned memory waits for other
 * contexts is the driver's business, so that is kept only if they have no work.
 */
static bool other_is_done(struct mp_cache *cache, struct mp_context *other, enum mp_shelf shelf)
{
    struct mp_visit visit;
    if (!mp_visit_begin(&visit, other))
        return false;
    bool is_done =
        shelf == MP_SHELF_DEVICE ? wait_for_current(cache, other) : has_no_work(cache, other);
    mp_visit_end(&visit);
    return is_done;
}

bool mp_cache_wait(struct mp_cache *cache, enum mp_shelf shelf)
{
    if (shelf != MP_SHELF_DEVICE && mp_has_stranger())
        return false;
    for (struct mp_context *user = mp_contexts(); user; user = user->older) {
        if (mp_may_use(user, cache, shelf) && !other_is_done(cache, user, shelf))
            return false;
    }
    return wait_for_current(cache, atomic_load(&cache->context));
}

bool mp_cache_is_quiet(struct mp_cache *cache)
{
    return has_no_work(cache, atomic_load(&cache->context));
}

/* Returns the serial that covers every pending block, or 0 if an event does already. */
static uint64_t close_fence(struct mp_cache *cache)
{
    mp_lock(&cache->lock);
    const struct mp_mark *last = mp_timeline_last_mark(&cache->timeline);
    bool is_due =
        !mp_list_is_empty(&cache->pending) && mp_cached_of(cache->pending.previous)->range.serial >
                                                  (last ? last->serial : cache->timeline.passed);
    uint64_t serial = is_due ? cache->timeline.open++ : 0;
    cache->open_frees = 0;
    mp_unlock(&cache->lock);
    return serial;
}

/* The timeline queries events, which only a thread in relaxed mode may do during a capture. */
static void mark_and_poll(struct mp_cache *cache, uint64_t serial, struct mp_event *event)
{
    struct mp_relaxation relaxation = mp_relax();
    if (relaxation.result != CUDA_SUCCESS) {
        mp_event_drop(event);
        return;
    }
    mp_lock(&cache->lock);
    if (event)
        mp_timeline_mark(&cache->timeline, serial, event);
    mp_timeline_poll(&cache->timeline);
    mp_cache_settle(cache);
    mp_unlock(&cache->lock);
    mp_relax_end(relaxation);
}

void mp_cache_fence(struct mp_cache *cache)
{
    uint64_t serial = close_fence(cache);
    if (mp_cuda.context_record_event)
        mark_and_poll(cache, serial, serial ? record(cache, atomic_load(&cache->context)) : NULL);
}

bool mp_cache_await_oldest(struct mp_cache *cache)
{
    mp_lock(&cache->lock);
    bool has_pending = !mp_list_is_empty(&cache->pending);
    const struct mp_mark *oldest = has_pending ? mp_timeline_mark_for(&cache->timeline, 0) : NULL;
    struct mp_mark mark = {0, NULL};
    if (oldest)
        mark = (struct mp_mark){oldest->serial, mp_event_share(oldest->event)};
    else if (has_pending)
        mark.serial = cache->timeline.open++;
    mp_unlock(&cache->lock);

    if (!has_pending || !(mark.event ? ask(mp_cuda.event_synchronize, mark.event) == CUDA_SUCCESS
                                     : wait_for_current(cache, atomic_load(&cache->context))))
        return false;
    mp_lock(&cache->lock);
    mp_timeline_pass(&cache->timeline, mark.serial);
    mp_cache_settle(cache);
    mp_unlock(&cache->lock);
    return true;
}
