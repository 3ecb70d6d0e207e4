/*
 * millpond_malloc and millpond_free. The usual call asks the driver which stream this is, takes
 * that stream's own lock and works in its heap. An any-stream free only parks its block there,
 * until a batch is full. Anything else goes to allocate.c or free.c.
 */
#include "os/error.h"
#include "pool/allocate.h"
#include "pool/checked.h"
#include "pool/free.h"
#include "pool/lane.h"
#include "pool/recorded.h"
#include "pool/start.h"
#include "pool/wait.h"

static struct mp_lane *lock_any_lane(void)
{
    struct mp_pool *pool = mp_current_pool();
    if (!pool)
        return NULL;
    struct mp_lane *lane = pool->any;
    mp_lock(&lane->lock);
    return lane;
}

/* Returns the stream's lane, locked, or NULL. The driver has stream ids. */
MP_INLINE struct mp_lane *lock_lane(millpond_stream stream)
{
    if (MP_UNLIKELY(stream == MILLPOND_ANY_STREAM))
        return lock_any_lane();
    unsigned long long id = 0;
    if (MP_UNLIKELY(!mp_stream_id(stream, &id)))
        return NULL;
    struct mp_lane *lane = mp_quick_lane(id);
    if (MP_UNLIKELY(!lane))
        return NULL;
    mp_lock(&lane->lock);
    if (MP_LIKELY(mp_lane_has_id(lane, id)))
        return lane;
    mp_unlock(&lane->lock);
    return NULL;
}

MP_INLINE bool is_open(void)
{
    return MP_LIKELY(atomic_load_explicit(&mp_quick_path_is_open, memory_order_acquire));
}

MP_INLINE bool allocate_quickly(void **ptr, size_t bytes, millpond_stream stream)
{
    struct mp_lane *lane = MP_LIKELY(bytes <= MP_LARGEST_RANGE) ? lock_lane(stream) : NULL;
    if (MP_UNLIKELY(!lane))
        return false;
    const struct mp_range *block = mp_heap_allocate(&lane->heap, bytes);
    uint64_t address = block ? block->address : 0;
    mp_unlock(&lane->lock);
    *ptr = (void *)(uintptr_t)address;
    return MP_LIKELY(block);
}

/* Returns whether that has filled the batch, and then starts the next. */
static bool count_in_batch(struct mp_lane *lane, uint64_t size)
{
    lane->batch_frees++;
    lane->batch_bytes += size;
    if (!mp_batch_is_full(lane, lane->batch_frees, lane->batch_bytes))
        return false;
    lane->batch_frees = 0;
    lane->batch_bytes = 0;
    return true;
}

static bool park(void *ptr)
{
    struct mp_pool *pool = mp_current_pool();
    if (!pool)
        return false;
    struct mp_lane *lane = pool->any;
    mp_lock(&lane->lock);
    uint64_t size = mp_heap_park(&lane->heap, (uintptr_t)ptr);
    bool ends_batch = size > 0 && count_in_batch(lane, size);
    mp_unlock(&lane->lock);
    if (ends_batch)
        mp_pace_after_parking(pool, size);
    return size > 0;
}

MP_INLINE bool free_quickly(void *ptr, millpond_stream stream)
{
    if (MP_UNLIKELY(stream == MILLPOND_ANY_STREAM))
        return park(ptr);
    struct mp_lane *lane = lock_lane(stream);
    if (MP_UNLIKELY(!lane))
        return false;
    bool freed = mp_heap_free(&lane->heap, (uintptr_t)ptr);
    bool must_fence = mp_lane_free_must_fence(lane);
    uint64_t id = atomic_load_explicit(&lane->id, memory_order_relaxed);
    mp_unlock(&lane->lock);
    if (MP_UNLIKELY(!freed))
        return mp_free_visitor(lane, id, ptr, stream);
    if (MP_UNLIKELY(must_fence))
        mp_fence_after_free(stream);
    return true;
}

/* A recording closes the quick path and takes it here, so that the pool does just the same. */
static bool allocate_watched(void **ptr, size_t bytes, millpond_stream stream)
{
    struct mp_watch watch = mp_watch_call(stream);
    bool is_done = allocate_quickly(ptr, bytes, stream);
    mp_watched_allocation(&watch, is_done ? MILLPOND_OK : MILLPOND_ERROR_UNSUPPORTED,
                          MP_MEMORY_MILLPOND, *ptr, bytes);
    return is_done;
}

static bool free_watched(void *ptr, millpond_stream stream)
{
    struct mp_watch watch = mp_watch_call(stream);
    bool is_done = free_quickly(ptr, stream);
    mp_watched_owner(&watch, is_done ? MILLPOND_OK : MILLPOND_ERROR_UNSUPPORTED, MP_RECORD_FREE,
                     ptr);
    return is_done;
}

static MP_COLD millpond_status allocate_while_closed(void **ptr, size_t bytes,
                                                     millpond_stream stream, const void *caller)
{
    millpond_status status = mp_start();
    if (status != MILLPOND_OK)
        return status;
    if (mp_is_checking())
        return mp_checked_malloc(ptr, bytes, stream, caller);
    if (mp_is_recording() && mp_cuda.stream_get_id && allocate_watched(ptr, bytes, stream))
        return MILLPOND_OK;
    return mp_allocate(ptr, bytes, stream);
}

static MP_COLD millpond_status free_while_closed(void *ptr, millpond_stream stream,
                                                 const void *caller)
{
    /* The block is the parent's, and the child's destructors should pass quietly. */
    if (mp_is_forked_child())
        return MILLPOND_OK;
    if (mp_is_checking())
        return mp_checked_free(ptr, stream, caller);
    if (mp_is_recording() && mp_cuda.stream_get_id && free_watched(ptr, stream))
        return MILLPOND_OK;
    return mp_free(ptr, stream);
}

millpond_status millpond_malloc(void **ptr, size_t bytes, millpond_stream stream)
{
    if (MP_UNLIKELY(!ptr))
        return mp_fail(MILLPOND_ERROR_INVALID_VALUE, "ptr must not be NULL");
    *ptr = NULL;
    if (MP_UNLIKELY(bytes == 0))
        return MILLPOND_OK;
    if (!is_open())
        return allocate_while_closed(ptr, bytes, stream, MP_CALLER());
    return allocate_quickly(ptr, bytes, stream) ? MILLPOND_OK : mp_allocate(ptr, bytes, stream);
}

millpond_status millpond_free(void *ptr, millpond_stream stream)
{
    if (MP_UNLIKELY(!ptr))
        return MILLPOND_OK;
    if (!is_open())
        return free_while_closed(ptr, stream, MP_CALLER());
    return free_quickly(ptr, stream) ? MILLPOND_OK : mp_free(ptr, stream);
}

/* The alignment is also the driver's own pitch, and a multiple of what any texture needs. */
millpond_status millpond_malloc_pitch(void **ptr, size_t *pitch, size_t row_bytes, size_t rows,
                                      millpond_stream stream)
{
    if (ptr)
        *ptr = NULL;
    if (pitch)
        *pitch = 0;
    if (!ptr || !pitch)
        return mp_fail(MILLPOND_ERROR_INVALID_VALUE, "ptr and pitch must not be NULL");
    size_t row_size = mp_heap_size_for(row_bytes);
    if (row_size < row_bytes || (rows > 0 && row_size > SIZE_MAX / rows))
        return mp_fail(MILLPOND_ERROR_INVALID_VALUE, "%zu rows of %zu bytes overflow a size_t",
                       rows, row_bytes);
    millpond_status status = millpond_malloc(ptr, row_size * rows, stream);
    if (status == MILLPOND_OK)
        *pitch = row_size;
    return status;
}
