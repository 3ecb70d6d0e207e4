/*
 * The driver's stream-ordered allocator, with its meaning and none of its policy: it keeps nothing
 * that has been freed, so its figures say nothing about a real one.
 */
#include "allocation.h"
#include "calls.h"
#include "capture.h"

struct pool {
    uint64_t release_threshold;
    uint64_t bytes;
    uint64_t peak_bytes;
};

static struct pool pools[DEVICE_LIMIT];

/* Graphs have no memory nodes here, so the allocator cannot be captured. */
static CUresult use_stream(CUstream handle, struct stream **stream)
{
    if (!device_has_pools())
        return CUDA_ERROR_NOT_SUPPORTED;
    TRY(stream_use(handle, stream));
    return capture_forbid_stream_call(*stream);
}

CUresult cuMemAllocAsync(CUdeviceptr *address, size_t bytes, CUstream handle)
{
    ENTER(cuMemAllocAsync);
    struct stream *stream = NULL;
    TRY(use_stream(handle, &stream));
    if (!address)
        return CUDA_ERROR_INVALID_VALUE;
    *address = 0;
    if (bytes == 0)
        return CUDA_SUCCESS;
    struct allocation *allocation = NULL;
    TRY(allocation_create(stream->context->device, bytes, &allocation));
    struct pool *pool = &pools[stream->context->device];
    allocation->pool_bytes = &pool->bytes;
    pool->bytes += bytes;
    pool->peak_bytes = greater(pool->peak_bytes, pool->bytes);
    *address = allocation->region.range.start;
    return CUDA_SUCCESS;
}

CUresult cuMemFreeAsync(CUdeviceptr address, CUstream handle)
{
    ENTER(cuMemFreeAsync);
    struct stream *stream = NULL;
    TRY(use_stream(handle, &stream));
    if (address == 0)
        return CUDA_SUCCESS;
    struct allocation *allocation = NULL;
    TRY(allocation_find(address, REGION_PLAIN, &allocation));
    region_check_unused(&allocation->region, &stream->clock);
    allocation->region.is_freed = true;
    struct work work = {
        .kind = WORK_BOOKKEEPING, .function = allocation_destroy, .argument = allocation};
    return stream_submit(stream, &work);
}

CUresult cuDeviceGetDefaultMemPool(CUmemoryPool *handle, CUdevice device)
{
    ADMIT(cuDeviceGetDefaultMemPool);
    if (!handle)
        return CUDA_ERROR_INVALID_VALUE;
    TRY(device_check(device));
    if (!device_has_pools())
        return CUDA_ERROR_NOT_SUPPORTED;
    *handle = (CUmemoryPool)&pools[device];
    return CUDA_SUCCESS;
}

static struct pool *find(CUmemoryPool handle)
{
    for (int device = 0; device < profile.device_count; device++) {
        if (handle == (CUmemoryPool)&pools[device])
            return &pools[device];
    }
    return NULL;
}

CUresult cuMemPoolSetAttribute(CUmemoryPool handle, CUmemPool_attribute attribute, void *value)
{
    ENTER(cuMemPoolSetAttribute);
    struct pool *pool = find(handle);
    if (!pool || !value)
        return CUDA_ERROR_INVALID_VALUE;
    if (attribute == CU_MEMPOOL_ATTR_RELEASE_THRESHOLD)
        pool->release_threshold = *(uint64_t *)value;
    else if (attribute == CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH && *(uint64_t *)value == 0)
        pool->peak_bytes = pool->bytes;
    else
        return CUDA_ERROR_INVALID_VALUE;
    return CUDA_SUCCESS;
}

CUresult cuMemPoolGetAttribute(CUmemoryPool handle, CUmemPool_attribute attribute, void *value)
{
    ENTER(cuMemPoolGetAttribute);
    const struct pool *pool = find(handle);
    if (!pool || !value)
        return CUDA_ERROR_INVALID_VALUE;
    if (attribute == CU_MEMPOOL_ATTR_RELEASE_THRESHOLD)
        *(uint64_t *)value = pool->release_threshold;
    else if (attribute == CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT)
        *(uint64_t *)value = pool->bytes;
    else if (attribute == CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH)
        *(uint64_t *)value = pool->peak_bytes;
    else
        return CUDA_ERROR_INVALID_VALUE;
    return CUDA_SUCCESS;
}

CUresult cuMemPoolTrimTo(CUmemoryPool handle, size_t keep_bytes)
{
    ADMIT(cuMemPoolTrimTo);
    (void)keep_bytes;
    return find(handle) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}
