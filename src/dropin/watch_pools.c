#include "dropin/watch_pools.h"

#include "dropin/retry.h"
#include "dropin/watch_memory.h"
#include "order/stream.h"

#include <stdlib.h>

struct driver_pool {
    struct driver_pool *next;
    CUmemoryPool handle;
    struct mp_pool_record last;
};

/* Guards the list, and keeps a pool from being destroyed while it is asked. */
static struct mp_lock lock;
static struct driver_pool *pools;
static atomic_bool has_had_pools;

static bool note(const struct mp_watch *watch, struct driver_pool *pool, uint64_t held_bytes)
{
    if (held_bytes == pool->last.held_bytes)
        return false;
    pool->last.held_bytes = held_bytes;
    mp_watch_pool(watch, pool->last, MP_MEMORY_DRIVER_POOL);
    return true;
}

bool mp_note_driver_pools(const struct mp_watch *watch)
{
    if (!atomic_load(&has_had_pools))
        return false;
    bool has_changed = false;
    struct mp_relaxation relaxation = mp_relax();
    mp_lock(&lock);
    for (struct driver_pool *pool = pools; pool; pool = pool->next) {
        cuuint64_t bytes = 0;
        if (mp_cuda.async_get_attribute(pool->handle, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT,
                                        &bytes) == CUDA_SUCCESS)
            has_changed |= note(watch, pool, bytes);
    }
    mp_unlock(&lock);
    mp_relax_end(relaxation);
    return has_changed;
}

/* The list is locked. */
static struct driver_pool **link_to(CUmemoryPool handle)
{
    struct driver_pool **link = &pools;
    while (*link && (*link)->handle != handle)
        link = &(*link)->next;
    return link;
}

/* Returns the block's device. */
static int learn_pool_of(CUdeviceptr address)
{
    CUmemoryPool handle = NULL;
    int device = 0;
    mp_cuda.pointer_get_attribute(&device, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, address);
    mp_cuda.pointer_get_attribute(&handle, CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE, address);
    device = device >= 0 && device < MP_MOST_DEVICES ? device : 0;
    if (!handle)
        mp_cuda.async_default_pool(&handle, device);
    atomic_store(&has_had_pools, true);
    mp_lock(&lock);
    struct driver_pool **link = link_to(handle);
    if (handle && !*link && (*link = malloc(sizeof **link)) != NULL)
        **link = (struct driver_pool){
            NULL, handle, {.pool = (uintptr_t)handle, .device = (uint32_t)device}};
    mp_unlock(&lock);
    return device;
}

static CUresult watched(struct mp_watch *watch, CUresult result, const CUdeviceptr *address,
                        size_t bytes)
{
    static atomic_bool has_noted_graphs;
    struct mp_block_note block = {MP_MEMORY_DRIVER_POOL, .bytes = bytes};
    int device = 0;
    if (watch->sink && result == CUDA_SUCCESS && *address && watch->call.stream) {
        device = learn_pool_of(*address);
        block.address = *address;
        block.device = &device;
    } else if (watch->sink && result == CUDA_SUCCESS && *address &&
               !atomic_exchange(&has_noted_graphs, true)) {
        mp_record_note(MP_NOTE_GAP, "What graphs allocate with cudaMallocAsync counts as context "
                                    "and code, and has no call site.");
    }
    return mp_watched_block(watch, result, block);
}

#define ALLOCATE(symbol, by_default)                                                               \
    CUresult symbol(CUdeviceptr *address, size_t bytes, CUstream stream)                           \
    {                                                                                              \
        struct mp_watch watch = mp_watch_memory(stream ? stream : (by_default));                   \
        CUresult result = CUDA_SUCCESS;                                                            \
        MP_RETRYING(result, symbol, address, bytes, stream);                                       \
        return watched(&watch, result, address, bytes);                                            \
    }

#define ALLOCATE_FROM(symbol, by_default)                                                          \
    CUresult symbol(CUdeviceptr *address, size_t bytes, CUmemoryPool pool, CUstream stream)        \
    {                                                                                              \
        struct mp_watch watch = mp_watch_memory(stream ? stream : (by_default));                   \
        CUresult result = CUDA_SUCCESS;                                                            \
        MP_RETRYING(result, symbol, address, bytes, pool, stream);                                 \
        return watched(&watch, result, address, bytes);                                            \
    }

ALLOCATE(cuMemAllocAsync, CU_STREAM_LEGACY)
ALLOCATE(cuMemAllocAsync_ptsz, CU_STREAM_PER_THREAD)
ALLOCATE_FROM(cuMemAllocFromPoolAsync, CU_STREAM_LEGACY)
ALLOCATE_FROM(cuMemAllocFromPoolAsync_ptsz, CU_STREAM_PER_THREAD)

CUresult cuMemPoolTrimTo(CUmemoryPool pool, size_t keep_bytes)
{
    struct mp_watch watch = mp_watch_memory(MP_NO_STREAM);
    CUresult result = MP_REAL(cuMemPoolTrimTo, pool, keep_bytes);
    if (mp_watch_stop(&watch)) {
        mp_note_driver_pools(&watch);
        mp_watch_end(&watch);
    }
    return result;
}

CUresult cuMemPoolDestroy(CUmemoryPool handle)
{
    struct mp_watch watch = mp_watch_memory(MP_NO_STREAM);
    if (mp_watch_stop(&watch)) {
        mp_lock(&lock);
        struct driver_pool **link = link_to(handle);
        struct driver_pool *pool = *link;
        if (pool) {
            *link = pool->next;
            note(&watch, pool, 0);
        }
        mp_unlock(&lock);
        free(pool);
        mp_watch_end(&watch);
    }
    return MP_REAL(cuMemPoolDestroy, handle);
}
