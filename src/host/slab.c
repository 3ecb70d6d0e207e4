#include "host/slab.h"

#include "os/memory.h"

#include <stdlib.h>

static void *memory_of(const struct mp_host_slab *slab)
{
    return (void *)(uintptr_t)slab->node.address;
}

static CUresult take_pages(struct mp_host_slab *slab, const struct mp_traits *traits)
{
    slab->origin = MP_SLAB_PAGES;
    slab->node.address = (uintptr_t)mp_os_pages_map(slab->size, traits->numa_node);
    return slab->node.address ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

/* Registering huge pages takes under half the time of the driver's own allocation. */
static bool take_registered(struct mp_host_slab *slab, const struct mp_slab_recipe *recipe)
{
    bool is_mapped = recipe->kind == MILLPOND_KIND_MAPPED;
    unsigned obstacles = MP_TRAITS_UNCACHED | (is_mapped ? MP_TRAIT_CANNOT_MAP_REGISTERED : 0);
    if (recipe->kind == MILLPOND_KIND_WRITE_COMBINED || (recipe->traits.flags & obstacles) ||
        take_pages(slab, &recipe->traits) != CUDA_SUCCESS)
        return false;
    unsigned flags = CU_MEMHOSTREGISTER_PORTABLE | (is_mapped ? CU_MEMHOSTREGISTER_DEVICEMAP : 0);
    slab->origin = MP_SLAB_REGISTERED_PAGES;
    if (mp_os_pages_commit(memory_of(slab), slab->size, recipe->threads) &&
        mp_cuda.host_register(memory_of(slab), slab->size, flags) == CUDA_SUCCESS)
        return true;
    mp_os_pages_unmap(memory_of(slab), slab->size);
    return false;
}

static CUresult take_from_driver(struct mp_host_slab *slab, millpond_host_kind kind)
{
    unsigned flags = CU_MEMHOSTALLOC_PORTABLE;
    if (kind == MILLPOND_KIND_MAPPED)
        flags |= CU_MEMHOSTALLOC_DEVICEMAP;
    if (kind == MILLPOND_KIND_WRITE_COMBINED)
        flags |= CU_MEMHOSTALLOC_WRITECOMBINED;
    void *memory = NULL;
    CUresult result = mp_cuda.host_alloc(&memory, slab->size, flags);
    slab->origin = MP_SLAB_DRIVER;
    slab->node.address = (uintptr_t)memory;
    return result;
}

CUresult mp_host_slab_create(const struct mp_slab_recipe *recipe, uint64_t size,
                             struct mp_host_slab **slab)
{
    struct mp_host_slab *created = calloc(1, sizeof *created);
    if (!created)
        return MP_NO_HOST_MEMORY;
    created->size = size;
    CUresult result = CUDA_SUCCESS;
    if (recipe->kind == MILLPOND_KIND_PAGEABLE)
        result = take_pages(created, &recipe->traits);
    else if (!take_registered(created, recipe))
        result = take_from_driver(created, recipe->kind);
    if (result == CUDA_SUCCESS)
        *slab = created;
    else
        free(created);
    return result;
}

CUresult mp_host_slab_release(struct mp_host_slab *slab)
{
    CUresult result = CUDA_SUCCESS;
    if (slab->origin == MP_SLAB_DRIVER)
        result = mp_cuda.host_free(memory_of(slab));
    else if (slab->origin == MP_SLAB_REGISTERED_PAGES)
        result = mp_cuda.host_unregister(memory_of(slab));
    if (result == CUDA_SUCCESS)
        mp_host_slab_forget(slab);
    return result;
}

void mp_host_slab_forget(struct mp_host_slab *slab)
{
    if (slab->origin != MP_SLAB_DRIVER)
        mp_os_pages_unmap(memory_of(slab), slab->size);
    free(slab);
}
