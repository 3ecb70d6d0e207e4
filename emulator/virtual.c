/* Virtual memory. It belongs to no context, and none of these calls waits for anything. */
#include "virtual.h"

#include "calls.h"
#include "report.h"
#include "space.h"
#include "table.h"

#include <stdlib.h>

struct page {
    struct backing backing;
    CUdevice device;
    uint64_t bytes;
    /* Its handle and its mappings. */
    size_t references;
};

struct page_handle {
    struct object object;
    struct page *page;
};

static struct table page_table = {.kind = HANDLE_PAGE, .object_bytes = sizeof(struct page_handle)};
static struct ranges reservations;

const struct range *reservation_at(uint64_t address)
{
    return ranges_at(&reservations, address);
}

static CUresult check_support(void)
{
    return profile.lacks_virtual_memory ? CUDA_ERROR_NOT_SUPPORTED : CUDA_SUCCESS;
}

static CUresult check_granules(uint64_t start, uint64_t bytes)
{
    TRY(check_support());
    bool is_whole = start % GRANULE_BYTES == 0 && bytes % GRANULE_BYTES == 0;
    return is_whole && start + bytes > start ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

static CUresult check_location(const CUmemLocation *location)
{
    if (location->type != CU_MEM_LOCATION_TYPE_DEVICE)
        return CUDA_ERROR_INVALID_VALUE;
    return device_check(location->id);
}

static CUresult check_properties(const CUmemAllocationProp *properties)
{
    TRY(check_support());
    if (!properties || properties->type != CU_MEM_ALLOCATION_TYPE_PINNED)
        return CUDA_ERROR_INVALID_VALUE;
    return check_location(&properties->location);
}

CUresult cuMemGetAllocationGranularity(size_t *granularity, const CUmemAllocationProp *properties,
                                       CUmemAllocationGranularity_flags option)
{
    ADMIT(cuMemGetAllocationGranularity);
    TRY(check_properties(properties));
    if (!granularity || (unsigned)option > 1)
        return CUDA_ERROR_INVALID_VALUE;
    *granularity = GRANULE_BYTES;
    return CUDA_SUCCESS;
}

CUresult cuMemAddressReserve(CUdeviceptr *address, size_t bytes, size_t alignment, CUdeviceptr hint,
                             unsigned long long flags)
{
    ENTER(cuMemAddressReserve);
    TRY(check_granules(0, bytes));
    if (!address || flags != 0 || (alignment & (alignment - 1)) != 0)
        return CUDA_ERROR_INVALID_VALUE;
    if (profile.reservation_limit != 0 && bytes > profile.reservation_limit)
        return CUDA_ERROR_OUT_OF_MEMORY;
    uint64_t start = space_take(bytes, greater(alignment, GRANULE_BYTES), hint);
    if (start == 0)
        return CUDA_ERROR_OUT_OF_MEMORY;
    struct range *reservation = new_zeroed(sizeof *reservation);
    *reservation = (struct range){.start = start, .end = start + bytes};
    ranges_insert(&reservations, reservation);
    live_add(LIVE_RESERVATIONS, 1);
    *address = start;
    return CUDA_SUCCESS;
}

CUresult cuMemAddressFree(CUdeviceptr start, size_t bytes)
{
    ENTER(cuMemAddressFree);
    TRY(check_granules(start, bytes));
    struct range *reservation = ranges_at(&reservations, start);
    if (!reservation || reservation->start != start || range_bytes(reservation) != bytes ||
        space_first(start, start + bytes))
        return CUDA_ERROR_INVALID_VALUE;
    ranges_remove(&reservations, reservation);
    free(reservation);
    space_give(start, bytes);
    live_add(LIVE_RESERVATIONS, -1);
    return CUDA_SUCCESS;
}

CUresult cuMemCreate(CUmemGenericAllocationHandle *handle, size_t bytes,
                     const CUmemAllocationProp *properties, unsigned long long flags)
{
    ENTER(cuMemCreate);
    TRY(check_properties(properties));
    TRY(check_granules(0, bytes));
    if (!handle || flags != 0)
        return CUDA_ERROR_INVALID_VALUE;
    TRY(device_take(properties->location.id, bytes));
    struct page_handle *created = table_create(&page_table);
    created->page = new_zeroed(sizeof *created->page);
    *created->page =
        (struct page){.device = properties->location.id, .bytes = bytes, .references = 1};
    live_add(LIVE_PAGES, 1);
    *handle = PEEK(created->object.handle);
    return CUDA_SUCCESS;
}

static CUresult find_handle(CUmemGenericAllocationHandle handle, struct page_handle **found)
{
    *found = table_find(&page_table, handle);
    if (*found)
        return CUDA_SUCCESS;
    report_bad_handle("page", handle);
    return CUDA_ERROR_INVALID_VALUE;
}

static void release(struct page *page)
{
    if (--page->references > 0)
        return;
    device_give(page->device, page->bytes);
    backing_clear(&page->backing);
    free(page);
    live_add(LIVE_PAGES, -1);
}

CUresult cuMemRelease(CUmemGenericAllocationHandle handle)
{
    ENTER(cuMemRelease);
    struct page_handle *found = NULL;
    TRY(check_support());
    TRY(find_handle(handle, &found));
    release(found->page);
    table_destroy(&page_table, &found->object);
    return CUDA_SUCCESS;
}

CUresult cuMemMap(CUdeviceptr start, size_t bytes, size_t offset,
                  CUmemGenericAllocationHandle handle, unsigned long long flags)
{
    ENTER(cuMemMap);
    struct page_handle *found = NULL;
    TRY(check_granules(start, bytes));
    TRY(find_handle(handle, &found));
    struct page *page = found->page;
    if (offset != 0 || bytes != page->bytes)
        return CUDA_ERROR_NOT_SUPPORTED;
    const struct range *reservation = ranges_at(&reservations, start);
    if (flags != 0 || !reservation || reservation->end < start + bytes ||
        space_first(start, start + bytes))
        return CUDA_ERROR_INVALID_VALUE;
    struct region *mapping = new_zeroed(sizeof *mapping);
    mapping->range = (struct range){.start = start, .end = start + bytes};
    mapping->kind = REGION_MAPPING;
    mapping->backing = &page->backing;
    mapping->device = page->device;
    space_insert(mapping);
    page->references++;
    return CUDA_SUCCESS;
}

/* The range must consist of whole mappings, with no gap. */
static CUresult check_mappings(uint64_t start, uint64_t bytes)
{
    TRY(check_granules(start, bytes));
    for (uint64_t at = start; at < start + bytes;) {
        const struct region *mapping = space_find(at);
        if (!mapping || mapping->kind != REGION_MAPPING || mapping->range.start != at ||
            mapping->range.end > start + bytes)
            return CUDA_ERROR_INVALID_VALUE;
        at = mapping->range.end;
    }
    return CUDA_SUCCESS;
}

CUresult cuMemUnmap(CUdeviceptr start, size_t bytes)
{
    ENTER(cuMemUnmap);
    TRY(check_mappings(start, bytes));
    for (struct region *mapping; (mapping = space_first(start, start + bytes));) {
        region_check_unused(mapping, &(struct clock){0});
        space_remove(mapping);
        release(CONTAINER(mapping->backing, struct page, backing));
        free(mapping);
    }
    return CUDA_SUCCESS;
}

static CUresult check_grant(const CUmemAccessDesc *grant)
{
    TRY(check_location(&grant->location));
    bool is_known =
        grant->flags == 0 || grant->flags == MAY_READ || grant->flags == (MAY_READ | MAY_WRITE);
    return is_known ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

static void apply_grant(struct region *mapping, const CUmemAccessDesc *grant)
{
    unsigned *rights = &mapping->rights[grant->location.id];
    if ((*rights & ~grant->flags) != 0)
        region_check_unused(mapping, &(struct clock){0});
    *rights = grant->flags;
}

CUresult cuMemSetAccess(CUdeviceptr start, size_t bytes, const CUmemAccessDesc *grants,
                        size_t count)
{
    ENTER(cuMemSetAccess);
    TRY(check_mappings(start, bytes));
    if (!grants || count == 0)
        return CUDA_ERROR_INVALID_VALUE;
    for (size_t i = 0; i < count; i++)
        TRY(check_grant(&grants[i]));
    struct region *mapping = space_first(start, start + bytes);
    for (; mapping; mapping = space_first(mapping->range.end, start + bytes)) {
        for (size_t i = 0; i < count; i++)
            apply_grant(mapping, &grants[i]);
    }
    return CUDA_SUCCESS;
}
