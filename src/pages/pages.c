#include "pages/pages.h"

#include "os/compiler.h"
#include "os/size.h"

#include <stdlib.h>

static CUmemAllocationProp properties(const struct mp_pages *pages)
{
    return (CUmemAllocationProp){.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                 .location = {CU_MEM_LOCATION_TYPE_DEVICE, pages->device}};
}

static void allow_access(struct mp_pages *pages, int device)
{
    pages->access[pages->access_count++] = (CUmemAccessDesc){{CU_MEM_LOCATION_TYPE_DEVICE, device},
                                                             CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
}

static CUresult find_peers(struct mp_pages *pages)
{
    free(pages->access);
    pages->access_count = 0;
    pages->access = calloc((size_t)mp_cuda.device_count, sizeof *pages->access);
    if (!pages->access)
        return MP_NO_HOST_MEMORY;
    allow_access(pages, pages->device);
    for (int peer = 0; peer < mp_cuda.device_count; peer++) {
        if (peer == pages->device)
            continue;
        int can_access = 0;
        CUresult result = mp_cuda.device_can_access_peer(&can_access, peer, pages->device);
        if (result != CUDA_SUCCESS)
            return result;
        if (can_access)
            allow_access(pages, peer);
    }
    return CUDA_SUCCESS;
}

CUresult mp_pages_init(struct mp_pages *pages, int device)
{
    pages->device = device;
    pages->granule = 0;
    if (!mp_cuda.page_create)
        return CUDA_SUCCESS;
    int supported = 0;
    CUresult result = mp_cuda.device_get_attribute(
        &supported, CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED, device);
    if (result != CUDA_SUCCESS || !supported)
        return result;

    size_t granule = 0;
    CUmemAllocationProp wanted = properties(pages);
    result = mp_cuda.page_granularity(&granule, &wanted, CU_MEM_ALLOC_GRANULARITY_MINIMUM);
    pages->granule = granule;
    return result == CUDA_SUCCESS ? find_peers(pages) : result;
}

CUresult mp_pages_reserve(struct mp_pages *pages, uint64_t least, uint64_t *size, uint64_t *address)
{
    least = mp_round_up(least, pages->granule);
    for (;; *size /= 2) {
        *size = mp_max(least, mp_round_down(*size, pages->granule));
        CUdeviceptr start = 0;
        pages->driver_calls++;
        CUresult result = mp_cuda.address_reserve(&start, *size, 0, 0, 0);
        *address = start;
        if (result == CUDA_SUCCESS || *size == least)
            return result;
    }
}

CUresult mp_pages_unreserve(struct mp_pages *pages, uint64_t address, uint64_t size)
{
    pages->driver_calls++;
    return mp_cuda.address_free(address, size);
}

static struct mp_page *new_record(uint64_t size)
{
    struct mp_page *page = calloc(1, sizeof *page);
    if (page) {
        page->size = size;
        mp_list_init(&page->aliases);
    }
    return page;
}

CUresult mp_page_create(struct mp_pages *pages, uint64_t size, struct mp_page **page)
{
    CUresult result = mp_pages_tidy(pages);
    if (result != CUDA_SUCCESS)
        return result;
    *page = new_record(size);
    if (!*page)
        return MP_NO_HOST_MEMORY;
    (*page)->can_move = true;
    CUmemAllocationProp wanted = properties(pages);
    pages->driver_calls++;
    result = mp_cuda.page_create(&(*page)->handle, size, &wanted, 0);
    if (result != CUDA_SUCCESS)
        free(*page);
    return result;
}

static bool refuses_peers(CUresult result)
{
    return result == CUDA_ERROR_INVALID_DEVICE || result == CUDA_ERROR_PEER_ACCESS_UNSUPPORTED ||
           result == CUDA_ERROR_TOO_MANY_PEERS || result == CUDA_ERROR_NOT_PERMITTED ||
           result == CUDA_ERROR_NOT_SUPPORTED;
}

static CUresult set_access(struct mp_pages *pages, uint64_t address, uint64_t size, size_t devices)
{
    pages->driver_calls++;
    return mp_cuda.page_set_access(address, size, pages->access, devices);
}

CUresult mp_page_map(struct mp_pages *pages, const struct mp_page *page, uint64_t address,
                     bool for_peers)
{
    CUresult result = mp_pages_tidy(pages);
    if (result != CUDA_SUCCESS)
        return result;
    pages->driver_calls++;
    result = mp_cuda.page_map(address, page->size, 0, page->handle, 0);
    if (result != CUDA_SUCCESS)
        return result;
    size_t devices = for_peers ? pages->access_count : 1;
    result = set_access(pages, address, page->size, devices);
    if (devices > 1 && refuses_peers(result))
        result = set_access(pages, address, page->size, 1);
    if (result != CUDA_SUCCESS && mp_pages_unmap(pages, address, page->size) != CUDA_SUCCESS) {
        pages->stray_mapping.address = address;
        pages->stray_mapping.size = page->size;
    }
    return result;
}

CUresult mp_pages_unmap(struct mp_pages *pages, uint64_t address, uint64_t size)
{
    pages->driver_calls++;
    return mp_cuda.page_unmap(address, size);
}

void mp_page_place(struct mp_pages *pages, struct mp_page *page, uint64_t address)
{
    page->node.address = address;
    mp_tree_insert(&pages->by_address, &page->node);
}

void mp_page_displace(struct mp_pages *pages, struct mp_page *page)
{
    mp_tree_remove(&pages->by_address, &page->node);
}

void mp_page_forget(struct mp_pages *pages, struct mp_page *page)
{
    mp_page_displace(pages, page);
    free(page);
}

static CUresult release_handle(struct mp_pages *pages, struct mp_page *page)
{
    if (!page->can_move)
        return CUDA_SUCCESS;
    pages->driver_calls++;
    CUresult result = mp_cuda.page_release(page->handle);
    page->can_move = result != CUDA_SUCCESS;
    return result;
}

void mp_page_discard(struct mp_pages *pages, struct mp_page *page)
{
    pages->stray_page = page;
    mp_pages_tidy(pages);
}

CUresult mp_pages_tidy(struct mp_pages *pages)
{
    CUresult result = CUDA_SUCCESS;
    if (pages->stray_mapping.size > 0)
        result = mp_pages_unmap(pages, pages->stray_mapping.address, pages->stray_mapping.size);
    if (result != CUDA_SUCCESS)
        return result;
    pages->stray_mapping.size = 0;
    if (pages->stray_page)
        result = release_handle(pages, pages->stray_page);
    if (result != CUDA_SUCCESS)
        return result;
    free(pages->stray_page);
    pages->stray_page = NULL;
    return CUDA_SUCCESS;
}

CUresult mp_page_release(struct mp_pages *pages, struct mp_page *page)
{
    /* The mapping keeps the memory alive, so in this order a failure of either loses nothing. */
    CUresult result = release_handle(pages, page);
    if (result == CUDA_SUCCESS)
        result = mp_pages_unmap(pages, page->node.address, page->size);
    if (result == CUDA_SUCCESS)
        mp_page_forget(pages, page);
    return result;
}

CUresult mp_slab_create(struct mp_pages *pages, uint64_t size, struct mp_page **slab)
{
    *slab = new_record(size);
    if (!*slab)
        return MP_NO_HOST_MEMORY;
    (*slab)->is_slab = true;
    CUdeviceptr address = 0;
    pages->driver_calls++;
    CUresult result = mp_cuda.mem_alloc(&address, size);
    if (result == CUDA_SUCCESS)
        mp_page_place(pages, *slab, address);
    else
        free(*slab);
    return result;
}

CUresult mp_slab_release(struct mp_page *slab)
{
    CUresult result = mp_cuda.mem_free(slab->node.address);
    if (result == CUDA_SUCCESS)
        free(slab);
    return result;
}

static struct mp_page *page_of(struct mp_node *node)
{
    return node ? MP_CONTAINER(node, struct mp_page, node) : NULL;
}

struct mp_page *mp_pages_from(const struct mp_pages *pages, uint64_t address)
{
    return page_of(mp_tree_ceiling(pages->by_address, address));
}

struct mp_page *mp_pages_before(const struct mp_pages *pages, uint64_t address)
{
    return page_of(mp_tree_floor(pages->by_address, address - 1));
}

struct mp_page *mp_pages_at(const struct mp_pages *pages, uint64_t address)
{
    struct mp_page *page = page_of(mp_tree_floor(pages->by_address, address));
    return page && address < mp_page_end(page) ? page : NULL;
}
