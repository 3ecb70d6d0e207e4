#include "check/sanitizer.h"

#if defined(MP_HAS_NVTX)
#include "heap/tree.h"

#include <nvtx3/nvToolsExtMem.h>
#include <stdlib.h>

/*
 * A driver allocation that the tool knows as a heap. The tool forgets it when it is freed, and
 * would not accept it again if we had withdrawn it, so we only notice that its id has changed.
 */
struct heap {
    struct mp_node node;
    unsigned long long buffer_id;
    nvtxMemHeapHandle_t handle;
};

static struct mp_node *heaps;
static nvtxDomainHandle_t domain;

static nvtxMemHeapHandle_t register_heap(CUdeviceptr base, size_t size)
{
    nvtxMemVirtualRangeDesc_t range = {size, (const void *)(uintptr_t)base};
    nvtxMemHeapDesc_t heap = {.extCompatID = NVTX_EXT_COMPATID_MEM,
                              .structSize = sizeof heap,
                              .usage = NVTX_MEM_HEAP_USAGE_TYPE_SUB_ALLOCATOR,
                              .type = NVTX_MEM_TYPE_VIRTUAL_ADDRESS,
                              .typeSpecificDescSize = sizeof range,
                              .typeSpecificDesc = &range};
    nvtxMemHeapHandle_t handle = nvtxMemHeapRegister(domain, &heap);
    return handle == NVTX_MEM_HEAP_HANDLE_NO_TOOL ? NULL : handle;
}

static struct heap *find_or_add(CUdeviceptr base)
{
    struct mp_node *node = mp_tree_floor(heaps, base);
    if (node && node->address == base)
        return MP_CONTAINER(node, struct heap, node);
    struct heap *heap = calloc(1, sizeof *heap);
    if (heap) {
        heap->node.address = base;
        mp_tree_insert(&heaps, &heap->node);
    }
    return heap;
}

static nvtxMemHeapHandle_t heap_holding(uint64_t address)
{
    static bool has_tool;
    CUdeviceptr base = 0;
    size_t size = 0;
    unsigned long long buffer_id = 0;
    if ((heaps && !has_tool) || mp_cuda.mem_get_range(&base, &size, address) != CUDA_SUCCESS ||
        mp_cuda.pointer_get_attribute(&buffer_id, CU_POINTER_ATTRIBUTE_BUFFER_ID, base) !=
            CUDA_SUCCESS)
        return NULL;
    if (!heaps)
        domain = nvtxDomainCreateA("Millpond");
    struct heap *heap = find_or_add(base);
    if (!heap)
        return NULL;
    if (!heap->handle || heap->buffer_id != buffer_id)
        heap->handle = register_heap(base, size);
    heap->buffer_id = buffer_id;
    has_tool |= heap->handle != NULL;
    return heap->handle;
}

bool mp_sanitizer_describe(const struct mp_extent *extent)
{
    nvtxMemVirtualRangeDesc_t range = {extent->bytes, (const void *)(uintptr_t)extent->address};
    nvtxMemRegionsRegisterBatch_t batch = {.extCompatID = NVTX_EXT_COMPATID_MEM,
                                           .structSize = sizeof batch,
                                           .regionType = NVTX_MEM_TYPE_VIRTUAL_ADDRESS,
                                           .heap = heap_holding(extent->base),
                                           .regionCount = 1,
                                           .regionDescElementSize = sizeof range,
                                           .regionDescElements = &range};
    if (batch.heap)
        nvtxMemRegionsRegister(domain, &batch);
    return batch.heap != NULL;
}

void mp_sanitizer_withdraw(const struct mp_extent *extent)
{
    nvtxMemRegionRef_t region = {.pointer = (const void *)(uintptr_t)extent->address};
    nvtxMemRegionsUnregisterBatch_t batch = {.extCompatID = NVTX_EXT_COMPATID_MEM,
                                             .structSize = sizeof batch,
                                             .refType = NVTX_MEM_REGION_REF_TYPE_POINTER,
                                             .refCount = 1,
                                             .refElementSize = sizeof region,
                                             .refElements = &region};
    nvtxMemRegionsUnregister(domain, &batch);
}
#else
bool mp_sanitizer_describe(const struct mp_extent *extent)
{
    (void)extent;
    return false;
}

void mp_sanitizer_withdraw(const struct mp_extent *extent)
{
    (void)extent;
}
#endif
