#include "cli/replay_allocators.h"

#include "os/error.h"

/* The allocations and frees of both of CUDA's allocators. One runs at a time, on one thread. */
static uint64_t peer_calls;
static CUmemoryPool async_pool;

static millpond_status pool_empty(void)
{
    return millpond_trim(MP_DEVICE_ORDINAL, 0);
}

static millpond_status pool_get_stats(millpond_stats *stats)
{
    return millpond_get_stats(MP_DEVICE_ORDINAL, stats);
}

static millpond_status peer_get_stats(millpond_stats *stats)
{
    *stats = (millpond_stats){.size = sizeof *stats, .driver_calls = peer_calls};
    return MILLPOND_OK;
}

static millpond_status plain_allocate(void **block, size_t bytes, CUstream stream)
{
    (void)stream;
    CUdeviceptr address = 0;
    CUresult result = mp_cuda.mem_alloc(&address, bytes);
    *block = result == CUDA_SUCCESS ? (void *)(uintptr_t)address : NULL;
    peer_calls++;
    return mp_status_of(result, "allocate");
}

static millpond_status plain_free(void *block, CUstream stream)
{
    (void)stream;
    peer_calls++;
    return mp_status_of(mp_cuda.mem_free((uintptr_t)block), "free");
}

static millpond_status plain_empty(void)
{
    return MILLPOND_OK;
}

static millpond_status async_prepare(void)
{
    CUdevice device = 0;
    int is_supported = 0;
    if (!mp_cuda.async_alloc || mp_cuda.context_get_device(&device) != CUDA_SUCCESS ||
        mp_cuda.device_get_attribute(&is_supported, CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED,
                                     device) != CUDA_SUCCESS ||
        !is_supported)
        return mp_fail(MILLPOND_ERROR_UNSUPPORTED, "this driver or device has no memory pools");

    cuuint64_t most = UINT64_MAX;
    CUresult result = mp_cuda.async_default_pool(&async_pool, device);
    if (result == CUDA_SUCCESS)
        result = mp_cuda.async_set_attribute(async_pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &most);
    return mp_status_of(result, "set the release threshold");
}

static millpond_status async_allocate(void **block, size_t bytes, CUstream stream)
{
    CUdeviceptr address = 0;
    CUresult result = mp_cuda.async_alloc(&address, bytes, stream);
    *block = result == CUDA_SUCCESS ? (void *)(uintptr_t)address : NULL;
    peer_calls++;
    return mp_status_of(result, "allocate");
}

static millpond_status async_free(void *block, CUstream stream)
{
    peer_calls++;
    return mp_status_of(mp_cuda.async_free((uintptr_t)block, stream), "free");
}

static millpond_status async_empty(void)
{
    return mp_status_of(mp_cuda.async_trim(async_pool, 0), "trim the driver's pool");
}

const struct mp_allocator mp_allocators[MP_ALLOCATOR_COUNT] = {
    [MP_MILLPOND] = {"Millpond", millpond_malloc, millpond_free, pool_empty, pool_get_stats, NULL},
    [MP_CUDA_MALLOC] = {"cudaMalloc", plain_allocate, plain_free, plain_empty, peer_get_stats,
                        NULL},
    [MP_CUDA_MALLOC_ASYNC] = {"cudaMallocAsync", async_allocate, async_free, async_empty,
                              peer_get_stats, async_prepare},
};
