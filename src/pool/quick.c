/*
 * millpond_malloc and millpond_free. The usual call asks the driver which stream this is, takes
 * that stream's own lock and works in its heap. Anything else goes to allocate.c or free.c.
 */
#include "os/error.h"
#include "pool/allocate.h"
#include "pool/device.h"
#include "pool/free.h"
#include "pool/lane.h"

/* Returns the stream's lane, locked, or NULL. */
MP_INLINE struct mp_lane *lock_lane(millpond_stream stream)
{
    unsigned long long id = 0;
    if (MP_UNLIKELY(!atomic_load_explicit(&mp_quick_path_is_open, memory_order_acquire) ||
                    !mp_stream_id(stream, &id)))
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

millpond_status millpond_malloc(void **ptr, size_t bytes, millpond_stream stream)
{
    if (MP_UNLIKELY(!ptr))
        return mp_fail(MILLPOND_ERROR_INVALID_VALUE, "ptr must not be NULL");
    *ptr = NULL;
    if (MP_UNLIKELY(bytes == 0))
        return MILLPOND_OK;
    struct mp_lane *lane = MP_LIKELY(bytes <= MP_LARGEST_RANGE) ? lock_lane(stream) : NULL;
    if (MP_LIKELY(lane)) {
        const struct mp_range *block = mp_heap_allocate(&lane->heap, bytes);
        uint64_t address = block ? block->address : 0;
        mp_unlock(&lane->lock);
        if (MP_LIKELY(block)) {
            *ptr = (void *)(uintptr_t)address;
            return MILLPOND_OK;
        }
    }
    return mp_allocate(ptr, bytes, stream);
}

millpond_status millpond_free(void *ptr, millpond_stream stream)
{
    if (MP_UNLIKELY(!ptr))
        return MILLPOND_OK;
    struct mp_lane *lane = lock_lane(stream);
    if (MP_UNLIKELY(!lane))
        return mp_free(ptr, stream);
    bool freed = mp_heap_free(&lane->heap, (uintptr_t)ptr);
    bool must_fence = mp_lane_free_must_fence(lane);
    mp_unlock(&lane->lock);
    if (MP_UNLIKELY(!freed))
        return mp_free(ptr, stream);
    if (MP_UNLIKELY(must_fence))
        mp_fence_after_free(stream);
    return MILLPOND_OK;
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
