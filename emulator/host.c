/* Memory that both the CPU and streams can use: pinned, registered and managed. */
#include "allocation.h"
#include "calls.h"
#include "report.h"
#include "system.h"

#include <inttypes.h>

enum {
    /* Portable, mapped and write-combined. */
    ALL_HOST_FLAGS = 7,
    /* Portable, mapped, I/O memory and read-only. */
    ALL_REGISTER_FLAGS = 15,
    ATTACH_HOST = 2
};

static struct region *adopt(enum region_kind kind, struct context *context, void *host,
                            size_t bytes)
{
    struct allocation *allocation =
        allocation_insert(kind, context->device, (uintptr_t)host, bytes);
    allocation->region.context = context;
    allocation->backing.host = host;
    return &allocation->region;
}

/* NULL if the host has none. A registration in the way has lost its memory, and is dropped. */
static void *map_host_memory(size_t bytes)
{
    void *host = system_map(bytes);
    if (!host)
        return NULL;
    for (struct region *stale; (stale = space_first((uintptr_t)host, (uintptr_t)host + bytes));) {
        violation("the memory at %#" PRIx64 " was unmapped while registered", stale->range.start);
        allocation_destroy(CONTAINER(stale, struct allocation, region));
    }
    return host;
}

static CUresult allocate_pinned(void **pointer, size_t bytes, unsigned flags)
{
    struct context *context = NULL;
    TRY(begin_unsafe_call(&context));
    if (!pointer)
        return CUDA_ERROR_INVALID_VALUE;
    *pointer = NULL;
    if (bytes == 0)
        return CUDA_SUCCESS;
    *pointer = map_host_memory(bytes);
    if (!*pointer)
        return CUDA_ERROR_OUT_OF_MEMORY;
    adopt(REGION_PINNED, context, *pointer, bytes)->host_flags = flags;
    return CUDA_SUCCESS;
}

CUresult cuMemHostAlloc(void **pointer, size_t bytes, unsigned flags)
{
    ENTER(cuMemHostAlloc);
    if (flags > ALL_HOST_FLAGS)
        return CUDA_ERROR_INVALID_VALUE;
    return allocate_pinned(pointer, bytes, flags);
}

CUresult cuMemAllocHost_v2(void **pointer, size_t bytes)
{
    ENTER(cuMemAllocHost_v2);
    return allocate_pinned(pointer, bytes, 0);
}

CUresult cuMemFreeHost(void *pointer)
{
    ENTER(cuMemFreeHost);
    return allocation_wait_and_free((uintptr_t)pointer, REGION_PINNED);
}

static bool is_host_memory(uint64_t start, uint64_t bytes)
{
    return start != 0 && start + bytes > start && system_is_mapped(start, bytes);
}

CUresult cuMemHostRegister_v2(void *pointer, size_t bytes, unsigned flags)
{
    ENTER(cuMemHostRegister_v2);
    struct context *context = NULL;
    TRY(begin_unsafe_call(&context));
    if (!device_can_register())
        return CUDA_ERROR_NOT_SUPPORTED;
    uint64_t start = (uintptr_t)pointer;
    if (flags > ALL_REGISTER_FLAGS || !is_host_memory(start, bytes))
        return CUDA_ERROR_INVALID_VALUE;
    const struct region *taken = space_first(start, start + bytes);
    if (taken && taken->kind == REGION_REGISTERED)
        return CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED;
    if (taken)
        return CUDA_ERROR_INVALID_VALUE;
    adopt(REGION_REGISTERED, context, pointer, bytes)->host_flags =
        flags & (CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP);
    return CUDA_SUCCESS;
}

CUresult cuMemHostUnregister(void *pointer)
{
    ENTER(cuMemHostUnregister);
    struct context *context = NULL;
    TRY(begin_unsafe_call(&context));
    if (!pointer)
        return CUDA_ERROR_INVALID_VALUE;
    if (!space_find((uintptr_t)pointer))
        return CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED;
    return allocation_wait_and_free((uintptr_t)pointer, REGION_REGISTERED);
}

CUresult cuMemAllocManaged(CUdeviceptr *address, size_t bytes, unsigned flags)
{
    ENTER(cuMemAllocManaged);
    struct context *context = NULL;
    TRY(begin_unsafe_call(&context));
    if (!device_is_integrated(context->device))
        return CUDA_ERROR_NOT_SUPPORTED;
    if (!address || bytes == 0 || (flags != CU_MEM_ATTACH_GLOBAL && flags != ATTACH_HOST))
        return CUDA_ERROR_INVALID_VALUE;
    TRY(device_take(context->device, bytes));
    void *host = map_host_memory(bytes);
    if (!host) {
        device_give(context->device, bytes);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    *address = adopt(REGION_MANAGED, context, host, bytes)->range.start;
    return CUDA_SUCCESS;
}
