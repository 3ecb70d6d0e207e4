/* Questions about memory, answered as if the cache were not there. */
#include "dropin/caches.h"
#include "dropin/real.h"

#include <string.h>

/* How a call may use the allocation that it asks about. */
enum interest {
    /* It learns nothing that outlasts the block. */
    PASSING,
    /* It hands the allocation's identity to someone who must see it end with the free. */
    LASTING
};

struct view {
    /* What to ask the driver about. */
    uint64_t address;
    /* The size that the program asked for, or 0 if the driver knows best. */
    uint64_t bytes;
};

/* For memory that the program has freed or never had, the driver is asked about memory of ours. */
static struct view view_of(uint64_t address, enum interest interest)
{
    static const char not_from_cuda = 0;
    struct view view = {address, 0};
    struct mp_cached *block = NULL;
    struct mp_cache *cache = mp_cache_lock_holder(address, &block);
    if (!cache)
        return view;
    if (block->range.state == MP_CACHED_LIVE && address - block->range.address < block->bytes) {
        view.bytes = block->bytes;
        block->is_exposed |= interest == LASTING;
    } else {
        view.address = (uintptr_t)&not_from_cuda;
    }
    mp_unlock(&cache->lock);
    return view;
}

static void *host_view_of(void *pointer)
{
    return (void *)(uintptr_t)view_of((uintptr_t)pointer, PASSING).address;
}

CUresult cuMemGetInfo_v2(size_t *free_bytes, size_t *total_bytes)
{
    CUdevice device = 0;
    CUresult result = MP_REAL(cuMemGetInfo_v2, free_bytes, total_bytes);
    if (result != CUDA_SUCCESS || !free_bytes || !mp_caches() ||
        mp_cuda.context_get_device(&device) != CUDA_SUCCESS)
        return result;
    for (struct mp_cache *cache = mp_caches(); cache; cache = cache->older) {
        if (cache->device != device || !mp_cache_living_context(cache))
            continue;
        mp_lock(&cache->lock);
        *free_bytes += mp_cache_free_bytes(cache);
        mp_unlock(&cache->lock);
    }
    if (total_bytes)
        *free_bytes = mp_min(*free_bytes, *total_bytes);
    return result;
}

CUresult cuMemGetAddressRange_v2(CUdeviceptr *base, size_t *size, CUdeviceptr address)
{
    struct view view = view_of(address, PASSING);
    CUresult result = MP_REAL(cuMemGetAddressRange_v2, base, size, view.address);
    if (result == CUDA_SUCCESS && size && view.bytes)
        *size = view.bytes;
    return result;
}

CUresult cuMemHostGetFlags(unsigned *flags, void *pointer)
{
    return MP_REAL(cuMemHostGetFlags, flags, host_view_of(pointer));
}

CUresult cuMemHostGetDevicePointer_v2(CUdeviceptr *address, void *pointer, unsigned flags)
{
    void *asked = host_view_of(pointer);
    return MP_REAL(cuMemHostGetDevicePointer_v2, address, asked, flags);
}

/* RDMA libraries keep registrations by buffer id, and trust that no two allocations share one. */
static enum interest interest_in(int attribute)
{
    return attribute == CU_POINTER_ATTRIBUTE_BUFFER_ID ||
                   attribute == CU_POINTER_ATTRIBUTE_P2P_TOKENS
               ? LASTING
               : PASSING;
}

static void correct(void *data, int attribute, struct view view, uint64_t address)
{
    size_t size = view.bytes;
    if (attribute == CU_POINTER_ATTRIBUTE_RANGE_SIZE && data && view.bytes)
        memcpy(data, &size, sizeof size);
    /* Of plain host memory, the driver may repeat the address that it was asked about. */
    bool is_address = attribute == CU_POINTER_ATTRIBUTE_HOST_POINTER ||
                      attribute == CU_POINTER_ATTRIBUTE_DEVICE_POINTER;
    if (is_address && data && memcmp(data, &view.address, sizeof address) == 0)
        memcpy(data, &address, sizeof address);
}

CUresult cuPointerGetAttribute(void *data, int attribute, CUdeviceptr address)
{
    struct view view = view_of(address, interest_in(attribute));
    CUresult result = MP_REAL(cuPointerGetAttribute, data, attribute, view.address);
    if (result == CUDA_SUCCESS)
        correct(data, attribute, view, address);
    return result;
}

CUresult cuPointerGetAttributes(unsigned count, int *attributes, void **data, CUdeviceptr address)
{
    enum interest interest = PASSING;
    for (unsigned i = 0; attributes && i < count && interest == PASSING; i++)
        interest = interest_in(attributes[i]);
    struct view view = view_of(address, interest);
    CUresult result = MP_REAL(cuPointerGetAttributes, count, attributes, data, view.address);
    for (unsigned i = 0; result == CUDA_SUCCESS && attributes && data && i < count; i++)
        correct(data[i], attributes[i], view, address);
    return result;
}

CUresult cuPointerSetAttribute(const void *value, int attribute, CUdeviceptr address)
{
    return MP_REAL(cuPointerSetAttribute, value, attribute, view_of(address, LASTING).address);
}

CUresult cuIpcGetMemHandle(struct mp_ipc_handle *handle, CUdeviceptr address)
{
    return MP_REAL(cuIpcGetMemHandle, handle, view_of(address, LASTING).address);
}

CUresult cuMemGetHandleForAddressRange(void *handle, CUdeviceptr address, size_t size, int type,
                                       unsigned long long flags)
{
    struct view view = view_of(address, LASTING);
    return MP_REAL(cuMemGetHandleForAddressRange, handle, view.address, size, type, flags);
}
