/* Questions about an address. */
#include "calls.h"
#include "context.h"
#include "space.h"
#include "virtual.h"

#include <string.h>

/* The values of CUpointer_attribute that the library does not declare. */
enum {
    ATTRIBUTE_CONTEXT = 1
};

enum {
    NO_DEVICE = -2
};

struct description {
    CUcontext context;
    unsigned memory_type;
    CUdeviceptr device_pointer;
    void *host_pointer;
    bool is_managed;
    unsigned long long buffer_id;
    int device;
    /* The reservation or the allocation. Without one, the answers are left unwritten. */
    const struct range *range;
};

static struct description describe(CUdeviceptr address)
{
    const struct region *region = space_find(address);
    const struct range *reservation = reservation_at(address);
    if (!region)
        return (struct description){.device = NO_DEVICE, .range = reservation};
    bool is_pinned = region_is_pinned(region);
    return (struct description){
        .context = region->context ? object_handle(&region->context->object) : NULL,
        .memory_type = is_pinned ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE,
        .device_pointer = is_pinned && profile.lacks_host_mapping ? 0 : address,
        .host_pointer = region->backing->host ? as_pointer(address) : NULL,
        .is_managed = region->kind == REGION_MANAGED,
        .buffer_id = region->buffer_id,
        .device = region->device,
        .range = reservation ? reservation : &region->range,
    };
}

static CUresult answer(void *value, CUpointer_attribute attribute, const struct description *known)
{
    if (!value)
        return CUDA_ERROR_INVALID_VALUE;
    switch ((int)attribute) {
    case ATTRIBUTE_CONTEXT:
        *(CUcontext *)value = known->context;
        return CUDA_SUCCESS;
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
        *(unsigned *)value = known->memory_type;
        return CUDA_SUCCESS;
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
        *(CUdeviceptr *)value = known->device_pointer;
        return CUDA_SUCCESS;
    case CU_POINTER_ATTRIBUTE_HOST_POINTER:
        *(void **)value = known->host_pointer;
        return CUDA_SUCCESS;
    case CU_POINTER_ATTRIBUTE_BUFFER_ID:
        *(unsigned long long *)value = known->buffer_id;
        return CUDA_SUCCESS;
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:
        *(unsigned *)value = known->is_managed;
        return CUDA_SUCCESS;
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
        *(int *)value = known->device;
        return CUDA_SUCCESS;
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
        if (known->range)
            *(CUdeviceptr *)value = known->range->start;
        return CUDA_SUCCESS;
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
        if (known->range)
            *(size_t *)value = range_bytes(known->range);
        return CUDA_SUCCESS;
    default:
        return CUDA_ERROR_NOT_SUPPORTED;
    }
}

CUresult cuPointerGetAttribute(void *value, CUpointer_attribute attribute, CUdeviceptr address)
{
    ENTER(cuPointerGetAttribute);
    struct description known = describe(address);
    if (known.device == NO_DEVICE)
        return CUDA_ERROR_INVALID_VALUE;
    if (attribute == CU_POINTER_ATTRIBUTE_HOST_POINTER && !known.host_pointer)
        return CUDA_ERROR_INVALID_VALUE;
    if (attribute == CU_POINTER_ATTRIBUTE_DEVICE_POINTER && !known.device_pointer)
        return CUDA_ERROR_INVALID_VALUE;
    return answer(value, attribute, &known);
}

/* Unlike the call for one attribute, this one succeeds on an unknown address. */
/* NOLINTNEXTLINE(readability-non-const-parameter): the signature is the ABI. */
CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute *attributes, void **values,
                                CUdeviceptr address)
{
    ENTER(cuPointerGetAttributes);
    if (count == 0 || !attributes || !values)
        return CUDA_ERROR_INVALID_VALUE;
    struct description known = describe(address);
    for (unsigned i = 0; i < count; i++)
        TRY(answer(values[i], attributes[i], &known));
    return CUDA_SUCCESS;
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
    if (!address || flags != 0 || !region_is_pinned(region))
        return CUDA_ERROR_INVALID_VALUE;
    if (profile.lacks_host_mapping)
        return CUDA_ERROR_NOT_SUPPORTED;
    *address = (uintptr_t)pointer;
    return CUDA_SUCCESS;
}

CUresult cuMemHostGetFlags(unsigned *flags, void *pointer)
{
    ENTER(cuMemHostGetFlags);
    const struct region *region = NULL;
    TRY(find_in_context((uintptr_t)pointer, &region));
    if (!flags || !region_is_pinned(region))
        return CUDA_ERROR_INVALID_VALUE;
    *flags = region->host_flags;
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
