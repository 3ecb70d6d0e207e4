#include "pool/recorded.h"

#include "host/books.h"
#include "os/error.h"
#include "os/os.h"
#include "pool/blocks.h"
#include "pool/start.h"

#include <stdlib.h>

static void end_at_exit(void)
{
    if (mp_recording_may_end())
        mp_record_end(MP_END_EXIT);
}

static millpond_status record_in_own_file(const char *path)
{
    millpond_status status = mp_recording_open(path, MP_RECORDER_LIBRARY, 0, 0);
    if (status == MILLPOND_OK && atexit(end_at_exit) != 0)
        status = mp_fail_host_memory();
    if (status == MILLPOND_OK)
        mp_recording_start();
    return status;
}

millpond_status mp_start_recording(void)
{
    if (!mp_recording_name() || mp_is_recording())
        return MILLPOND_OK;
    /* The file is the drop-in's, even if that has stopped recording. */
    mp_function find_sink = mp_driver_find_in_dropin(MP_SINK_SYMBOL);
    if (find_sink) {
        atomic_store(&mp_sink, ((const struct mp_sink *(*)(void))find_sink)());
        return MILLPOND_OK;
    }
    return record_in_own_file(NULL);
}

static bool holds_memory(void)
{
    uint64_t held_bytes = atomic_load(&mp_host.held_bytes);
    for (int i = 0; i < mp_cuda.device_count; i++)
        held_bytes += atomic_load(&mp_device(i)->held_bytes);
    return held_bytes > 0;
}

/* A recording that missed some blocks could not account for what the pool holds. */
static millpond_status record_from_now(const char *path)
{
    if (mp_is_recording())
        return mp_fail(MILLPOND_ERROR_UNSUPPORTED, "this process is being recorded already");
    if (holds_memory())
        return mp_fail(MILLPOND_ERROR_UNSUPPORTED,
                       "a recording must start before the first allocation, and the pool holds "
                       "memory already");
    millpond_status status = record_in_own_file(path);
    if (status == MILLPOND_OK)
        atomic_store(&mp_quick_path_is_open, false);
    return status;
}

millpond_status millpond_record(const char *path)
{
    static struct mp_lock lock;
    if (!path || !*path)
        return mp_fail(MILLPOND_ERROR_INVALID_VALUE, "the recording's path is %s",
                       path ? "empty" : "NULL");
    millpond_status status = mp_start();
    if (status != MILLPOND_OK)
        return status;
    mp_lock(&lock);
    status = record_from_now(path);
    mp_unlock(&lock);
    return status;
}

/*
 * Under the pool's lock, so that its records are in order. Returns whether it holds more or less.
 */
static bool note_pool(const struct mp_watch *watch, struct mp_pool *pool)
{
    mp_lock(&pool->lock);
    struct mp_pool_record now = {.pool = (uintptr_t)pool,
                                 .held_bytes = pool->held_bytes,
                                 .pending_bytes = pool->spans.pending_bytes,
                                 .device = (uint32_t)pool->device->ordinal};
    bool has_changed = now.held_bytes != pool->recorded_held_bytes;
    if (has_changed || now.pending_bytes != pool->recorded_pending_bytes)
        mp_watch_pool(watch, now, MP_MEMORY_MILLPOND);
    pool->recorded_held_bytes = now.held_bytes;
    pool->recorded_pending_bytes = now.pending_bytes;
    mp_unlock(&pool->lock);
    return has_changed;
}

static bool note_pools(const struct mp_watch *watch)
{
    bool has_changed = false;
    for (struct mp_pool *pool = mp_pools(); pool; pool = pool->older)
        has_changed |= note_pool(watch, pool);
    return has_changed;
}

millpond_status mp_watched_allocation(struct mp_watch *watch, millpond_status status,
                                      enum mp_memory_kind kind, const void *ptr, uint64_t bytes)
{
    if (!mp_watch_stop(watch))
        return status;
    struct mp_block_note block = {kind, (uintptr_t)ptr, bytes, .is_reused = !note_pools(watch)};
    struct mp_pool *pool = ptr && kind == MP_MEMORY_MILLPOND ? mp_pool_holding(ptr) : NULL;
    const struct mp_context *context = pool ? atomic_load(&pool->context) : NULL;
    if (context)
        block.context = context->handle;
    if (status == MILLPOND_OK || status == MILLPOND_ERROR_OUT_OF_MEMORY)
        mp_watch_allocation(watch, block);
    else
        mp_watch_end(watch);
    return status;
}

millpond_status mp_watched_owner(struct mp_watch *watch, millpond_status status,
                                 enum mp_record_type type, const void *ptr)
{
    if (!mp_watch_stop(watch))
        return status;
    if (status != MILLPOND_OK) {
        mp_watch_end(watch);
        return status;
    }
    mp_watch_owner(watch, type, (uintptr_t)ptr);
    note_pools(watch);
    return status;
}

millpond_status mp_watched_change(struct mp_watch *watch, millpond_status status)
{
    if (!mp_watch_stop(watch))
        return status;
    if (note_pools(watch))
        watch->sink->usage(NULL, MP_USAGE_PLAIN);
    mp_watch_end(watch);
    return status;
}

millpond_status millpond_set_tag(const char *tag)
{
    /* A program must not start to fail because it is being recorded. */
    if (mp_is_forked_child())
        return MILLPOND_OK;
    millpond_status status = mp_recording_name() ? mp_start() : MILLPOND_OK;
    if (status == MILLPOND_OK && mp_is_recording())
        atomic_load(&mp_sink)->set_tag(tag);
    return status;
}
