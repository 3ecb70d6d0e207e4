/*
 * The driver's rounding: requests below 2 MiB are packed into granules of 2 MiB at multiples
 * of 512 bytes, each in the tightest hole, and larger ones take whole granules.
 */
#include "allocation.h"

#include "calls.h"
#include "capture.h"
#include "holes.h"
#include "system.h"

#include <stdlib.h>

#define LARGEST_PACKED_BYTES (2 * MIB - 512)

struct granule {
    struct link link;
    uint64_t start;
    struct ranges holes;
};

static struct list granules[DEVICE_LIMIT];

static CUresult take_granules(CUdevice device, uint64_t bytes, uint64_t *start)
{
    TRY(device_take(device, bytes));
    *start = space_take(bytes, GRANULE_BYTES, 0);
    if (*start != 0)
        return CUDA_SUCCESS;
    device_give(device, bytes);
    return CUDA_ERROR_OUT_OF_MEMORY;
}

static void give_granules(CUdevice device, uint64_t start, uint64_t bytes)
{
    space_give(start, bytes);
    device_give(device, bytes);
}

/* Granules are listed by when they were last used, and of equal holes the first is taken. */
static const struct range *tightest_hole(CUdevice device, uint64_t bytes, struct granule **owner)
{
    const struct range *best = NULL;
    for (struct link *link = granules[device].first; link; link = link->next) {
        struct granule *granule = CONTAINER(link, struct granule, link);
        const struct range *hole = ranges_first(&granule->holes, 0, UINT64_MAX);
        for (; hole; hole = ranges_first(&granule->holes, hole->end, UINT64_MAX)) {
            if (range_bytes(hole) < bytes || (best && range_bytes(hole) >= range_bytes(best)))
                continue;
            best = hole;
            *owner = granule;
            if (range_bytes(best) == bytes)
                return best;
        }
    }
    return best;
}

static CUresult pack(CUdevice device, uint64_t bytes, uint64_t *start, struct granule **granule)
{
    const struct range *hole = tightest_hole(device, bytes, granule);
    if (hole) {
        *start = hole->start;
        holes_take_at(&(*granule)->holes, *start, bytes);
        list_remove(&granules[device], &(*granule)->link);
        list_append(&granules[device], &(*granule)->link);
        return CUDA_SUCCESS;
    }
    TRY(take_granules(device, GRANULE_BYTES, start));
    *granule = new_zeroed(sizeof **granule);
    (*granule)->start = *start;
    holes_give(&(*granule)->holes, *start + bytes, GRANULE_BYTES - bytes);
    list_append(&granules[device], &(*granule)->link);
    return CUDA_SUCCESS;
}

static void unpack(CUdevice device, uint64_t start, uint64_t bytes, struct granule *granule)
{
    holes_give(&granule->holes, start, bytes);
    if (!holes_take_at(&granule->holes, granule->start, GRANULE_BYTES))
        return;
    give_granules(device, granule->start, GRANULE_BYTES);
    list_remove(&granules[device], &granule->link);
    free(granule);
}

struct allocation *allocation_insert(enum region_kind kind, CUdevice device, uint64_t start,
                                     uint64_t bytes)
{
    struct allocation *allocation = new_zeroed(sizeof *allocation);
    allocation->region.range = (struct range){.start = start, .end = start + bytes};
    allocation->region.kind = kind;
    allocation->region.device = device;
    allocation->region.backing = &allocation->backing;
    space_insert(&allocation->region);
    return allocation;
}

CUresult allocation_create(CUdevice device, uint64_t bytes, struct allocation **allocation)
{
    if (bytes == 0)
        return CUDA_ERROR_INVALID_VALUE;
    if (bytes > profile.memory_bytes)
        return CUDA_ERROR_OUT_OF_MEMORY;
    uint64_t start = 0;
    struct granule *granule = NULL;
    if (bytes <= LARGEST_PACKED_BYTES)
        TRY(pack(device, round_up(bytes, ALIGNMENT_BYTES), &start, &granule));
    else
        TRY(take_granules(device, round_up(bytes, GRANULE_BYTES), &start));
    *allocation = allocation_insert(REGION_PLAIN, device, start, bytes);
    (*allocation)->granule = granule;
    return CUDA_SUCCESS;
}

CUresult allocation_find(uint64_t address, enum region_kind kind, struct allocation **allocation)
{
    struct region *region = space_find(address);
    if (!region || region->kind != kind || region->range.start != address)
        return CUDA_ERROR_INVALID_VALUE;
    *allocation = CONTAINER(region, struct allocation, region);
    return CUDA_SUCCESS;
}

static void give_memory(const struct allocation *allocation)
{
    const struct region *region = &allocation->region;
    uint64_t start = region->range.start;
    uint64_t bytes = range_bytes(&region->range);
    if (region->kind == REGION_MANAGED)
        device_give(region->device, bytes);
    if (allocation->backing.host)
        system_unmap(allocation->backing.host, bytes);
    else if (allocation->granule)
        unpack(region->device, start, round_up(bytes, ALIGNMENT_BYTES), allocation->granule);
    else
        give_granules(region->device, start, round_up(bytes, GRANULE_BYTES));
}

void allocation_destroy(void *allocation)
{
    struct allocation *doomed = allocation;
    space_remove(&doomed->region);
    if (doomed->pool_bytes)
        *doomed->pool_bytes -= range_bytes(&doomed->region.range);
    if (doomed->region.kind != REGION_REGISTERED)
        give_memory(doomed);
    backing_clear(&doomed->backing);
    free(doomed);
}

static void destroy_now(struct region *region)
{
    region_check_unused(region, &(struct clock){0});
    allocation_destroy(CONTAINER(region, struct allocation, region));
}

void allocations_end_context(const struct context *context)
{
    uint64_t at = 0;
    for (struct region *region; (region = space_first(at, UINT64_MAX));) {
        at = region->range.end;
        if (region->context == context && !region->is_freed)
            destroy_now(region);
    }
}

CUresult begin_unsafe_call(struct context **context)
{
    TRY(context_current(context));
    return captures_forbid_unsafe_call();
}

static CUresult allocate_plain(CUdeviceptr *address, uint64_t bytes)
{
    struct context *context = NULL;
    struct allocation *allocation = NULL;
    TRY(begin_unsafe_call(&context));
    if (!address)
        return CUDA_ERROR_INVALID_VALUE;
    TRY(allocation_create(context->device, bytes, &allocation));
    allocation->region.context = context;
    *address = allocation->region.range.start;
    return CUDA_SUCCESS;
}

CUresult cuMemAlloc_v2(CUdeviceptr *address, size_t bytes)
{
    ENTER(cuMemAlloc_v2);
    return allocate_plain(address, bytes);
}

CUresult cuMemAllocPitch_v2(CUdeviceptr *address, size_t *pitch, size_t row_bytes, size_t rows,
                            unsigned element_bytes)
{
    ENTER(cuMemAllocPitch_v2);
    if (!pitch || (element_bytes != 4 && element_bytes != 8 && element_bytes != 16))
        return CUDA_ERROR_INVALID_VALUE;
    uint64_t padded = round_up(row_bytes, ALIGNMENT_BYTES);
    uint64_t bytes = 0;
    if (padded < row_bytes || __builtin_mul_overflow(padded, rows, &bytes))
        return CUDA_ERROR_OUT_OF_MEMORY;
    TRY(allocate_plain(address, bytes));
    *pitch = padded;
    return CUDA_SUCCESS;
}

CUresult allocation_wait_and_free(uint64_t address, enum region_kind kind)
{
    struct context *current = NULL;
    struct allocation *allocation = NULL;
    TRY(begin_unsafe_call(&current));
    if (address == 0)
        return CUDA_SUCCESS;
    TRY(allocation_find(address, kind, &allocation));
    uint64_t buffer_id = allocation->region.buffer_id;
    context_wait(allocation->region.context ? allocation->region.context : current);

    TRY(allocation_find(address, kind, &allocation));
    if (allocation->region.buffer_id != buffer_id)
        return CUDA_ERROR_INVALID_VALUE;
    destroy_now(&allocation->region);
    return CUDA_SUCCESS;
}

CUresult cuMemFree_v2(CUdeviceptr address)
{
    ENTER(cuMemFree_v2);
    const struct region *region = space_find(address);
    bool is_managed = region && region->kind == REGION_MANAGED;
    return allocation_wait_and_free(address, is_managed ? REGION_MANAGED : REGION_PLAIN);
}
