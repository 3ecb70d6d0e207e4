#include "host/staging.h"

#include "host/pools.h"
#include "host/supply.h"
#include "os/memory.h"

/* Slabs come in two sizes, so that small copies pin little and never crowd out the large. */
#define SMALL_SLAB (8 * MP_MIB)
#define SMALL_SLABS 3
#define LARGE_SLABS 2
#define MOST_STAGING (SMALL_SLABS * SMALL_SLAB + LARGE_SLABS * MP_LARGEST_STAGING)

/* Buffers take at most this part of a limit, and a slab that part of theirs unless it must. */
#define LIMIT_SHARE 4

/* A copy of more than this makes do with a buffer of this size. */
#define LEAST_STAGING (4 * MP_MIB)

static CUresult take_new(struct mp_host_request *request)
{
    struct mp_host_pool *pool = request->pool;
    uint64_t share = atomic_load(&mp_host.limit_bytes) / LIMIT_SHARE;
    uint64_t room = mp_excess(mp_min(MOST_STAGING, share), pool->staging_bytes);
    bool is_small = request->bytes <= SMALL_SLAB &&
                    (pool->staging_bytes < SMALL_SLABS * SMALL_SLAB || room < MP_LARGEST_STAGING);
    uint64_t size = is_small ? SMALL_SLAB : MP_LARGEST_STAGING;
    size = mp_min(size, mp_round_up(mp_max(request->bytes, share / LIMIT_SHARE), MP_HOST_PAGE));
    if (size > room)
        return CUDA_ERROR_OUT_OF_MEMORY;
    pool->staging_bytes += size;
    CUresult result = mp_host_take_new(request, size);
    pool->staging_bytes -= size;
    return result;
}

static CUresult take(struct mp_host_request *request)
{
    /* The last copy's buffer is likely to be free by now, and is still in the cache. */
    mp_host_poll(request->pool);
    for (;;) {
        CUresult result = mp_host_take_idle(request);
        if (result == CUDA_ERROR_OUT_OF_MEMORY)
            result = take_new(request);
        if (result != CUDA_ERROR_OUT_OF_MEMORY || request->bytes <= LEAST_STAGING)
            return result;
        request->bytes = mp_max(request->bytes / 2, LEAST_STAGING);
    }
}

bool mp_staging_take(struct mp_staging *staging, const struct mp_stream *stream, uint64_t bytes)
{
    struct mp_host_request request = {.shelf = MP_HOST_STAGING, .bytes = bytes};
    mp_list_init(&staging->fences);
    if (!mp_host_fence_new(&staging->fences, stream->key.context))
        return false;
    CUresult result = mp_host_pool_lock(stream->key.context, &request.pool);
    if (result == CUDA_SUCCESS) {
        result = take(&request);
        if (result == CUDA_SUCCESS)
            staging->memory = (char *)(uintptr_t)request.block.range->address;
        mp_unlock(&request.pool->lock);
    }
    if (result != CUDA_SUCCESS) {
        mp_host_fences_discard(&staging->fences);
        return false;
    }
    staging->bytes = request.bytes;
    staging->pool = request.pool;
    staging->block = request.block;
    return true;
}

void mp_staging_give_back(struct mp_staging *staging, const struct mp_stream *last_user)
{
    struct mp_host_fence *fence = MP_CONTAINER(staging->fences.next, struct mp_host_fence, link);
    /* If this fails the fence stays context-wide, which is late but safe. */
    if (last_user)
        mp_host_fence_record(fence, last_user);
    struct mp_host_pool *pool = staging->pool;
    mp_lock(&pool->lock);
    if (atomic_load(&pool->context) == fence->key.context) {
        if (last_user)
            mp_host_fences_attach(pool, &staging->fences, staging->block);
        mp_host_block_drop_owner(pool, staging->block);
    }
    mp_unlock(&pool->lock);
    mp_host_fences_discard(&staging->fences);
}
