/* Questions about an address. */
#include "calls.h"
#include "context.h"
#include "space.h"

#include <string.h>

/* The values of CUpointer_attribute that the library does not declare. */
enum {
    ATTRIBUTE_CONTEXT = 1,
    ATTRIBUTE_MEMORY_TYPE = 2,
    ATTRIBUTE_DEVICE_POINTER = 3,
    ATTRIBUTE_DEVICE_ORDINAL = 9
};

enum {
    MEMORY_TYPE_HOST = 1,
    MEMORY_TYPE_DEVICE = 2
};

CUresult cuPointerGetAttribute(void *value, CUpointer_attribute attribute, CUdeviceptr address)
{
    ENTER(cuPointerGetAttribute);
    const struct region *region = space_find(address);
    if (!value || !region)
        return CUDA_ERROR_INVALID_VALUE;
    switch ((int)attribute) {
    case ATTRIBUTE_CONTEXT:
        *(CUcontext *)value = region->context ? object_handle(&region->context->object) : NULL;
        return CUDA_SUCCESS;
    case ATTRIBUTE_MEMORY_TYPE:
        *(unsigned *)value = region->kind == REGION_PINNED ? MEMORY_TYPE_HOST : MEMORY_TYPE_DEVICE;
        return CUDA_SUCCESS;
    case ATTRIBUTE_DEVICE_POINTER:
        *(CUdeviceptr *)value = address;
        return CUDA_SUCCESS;
    case CU_POINTER_ATTRIBUTE_BUFFER_ID:
        *(unsigned long long *)value = region->buffer_id;
        return CUDA_SUCCESS;
    case ATTRIBUTE_DEVICE_ORDINAL:
        *(int *)value = region->device;
        return CUDA_SUCCESS;
    default:
        return CUDA_ERROR_NOT_SUPPORTED;
    }
}

static CUresult find_in_context(uint64_t address, const struct region **region)
{
    struct context *context = NULL;
    *region = space_find(address);
    return context_current(&context);
}

CUresult cuMemGetAddressRange_v2(CUdeviceptr *base, size_t *bytes, CUdeviceptr address)
{
    ENTER(cuMemGetAddressRange_v2);
    const struct region *region = NULL;
    TRY(find_in_context(address, &region));
    if (!region)
        return CUDA_ERROR_NOT_FOUND;
    if (base)
        *base = region->range.start;
    if (bytes)
        *bytes = range_bytes(&region->range);
    return CUDA_SUCCESS;
}

CUresult cuMemHostGetDevicePointer_v2(CUdeviceptr *address, void *pointer, unsigned flags)
{
    ENTER(cuMemHostGetDevicePointer_v2);
    const struct region *region = NULL;
    TRY(find_in_context((uintptr_t)pointer, &region));
    if (!address || flags != 0 || !region || region->kind != REGION_PINNED)
        return CUDA_ERROR_INVALID_VALUE;
    *address = (uintptr_t)pointer;
    return CUDA_SUCCESS;
}

/* The handle names the whole allocation, whichever of its addresses was given. */
CUresult cuIpcGetMemHandle(struct ipc_handle *handle, CUdeviceptr address)
{
    ENTER(cuIpcGetMemHandle);
    const struct region *region = NULL;
    TRY(find_in_context(address, &region));
    if (!handle || !region || region->kind != REGION_PLAIN || !region->context)
        return CUDA_ERROR_INVALID_VALUE;
    memset(handle, 0, sizeof *handle);
    memcpy(handle->reserved, &region->buffer_id, sizeof region->buffer_id);
    return CUDA_SUCCESS;
}
