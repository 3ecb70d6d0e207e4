/* millpond_reserve. */
#include "pool/recorded.h"
#include "pool/start.h"
#include "pool/stats.h"
#include "pool/supply.h"
#include "pool/trim.h"

static CUresult reserve(struct mp_pool *pool, uint64_t bytes)
{
    uint64_t held_before = pool->held_bytes;
    if (bytes <= held_before)
        return CUDA_SUCCESS;
    if (bytes > pool->device->total_bytes)
        return CUDA_ERROR_OUT_OF_MEMORY;
    struct mp_room room = mp_room_unknown(pool);
    CUresult result = mp_grow(&room, bytes - held_before);
    if (result != CUDA_SUCCESS)
        mp_pool_undo_growth(pool, held_before);
    return result;
}

static millpond_status reserve_on(size_t bytes, millpond_stream stream)
{
    millpond_status status = MILLPOND_OK;
    struct mp_call call;
    CUresult result = mp_call_begin(&call, stream);
    if (result != CUDA_SUCCESS)
        return mp_driver_fail(result, "reserve on this stream");
    result = reserve(call.pool, bytes);
    if (result == CUDA_ERROR_OUT_OF_MEMORY)
        status = mp_fail_out_of_memory(call.pool, bytes);
    else if (result != CUDA_SUCCESS)
        status = mp_driver_fail(result, "get device memory");
    mp_call_end(&call);
    return status;
}

millpond_status millpond_reserve(size_t bytes, millpond_stream stream)
{
    millpond_status status = mp_start();
    if (status != MILLPOND_OK)
        return status;
    struct mp_watch watch = mp_watch_memory(stream);
    return mp_watched_change(&watch, reserve_on(bytes, stream));
}
