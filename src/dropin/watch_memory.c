/* Also the hooks of those kinds of memory that the cache leaves alone and that need no books. */
#include "dropin/watch_memory.h"

#include "dropin/caches.h"
#include "dropin/retry.h"
#include "dropin/watch_pools.h"
#include "os/os.h"

static bool is_cached(uint64_t address)
{
    struct mp_cached *block = NULL;
    struct mp_cache *cache = mp_cache_lock_holder(address, &block);
    if (cache)
        mp_unlock(&cache->lock);
    return cache != NULL;
}

CUresult mp_watched_block(struct mp_watch *watch, CUresult result, struct mp_block_note block)
{
    if (!mp_watch_stop(watch))
        return result;
    if (result != CUDA_SUCCESS)
        block.address = 0;
    if (!block.address && result != CUDA_ERROR_OUT_OF_MEMORY) {
        mp_watch_end(watch);
        return result;
    }
    bool is_plain = block.kind == MP_MEMORY_PLAIN || block.kind == MP_MEMORY_PITCHED;
    if (is_plain && is_cached(block.address))
        block.flags |= MP_BLOCK_CACHED;
    bool pools_have_changed = mp_note_driver_pools(watch);
    block.is_reused = block.kind == MP_MEMORY_DRIVER_POOL && !pools_have_changed;
    mp_watch_allocation(watch, block);
    return result;
}

CUresult mp_watched_free(struct mp_watch *watch, CUresult result, uint64_t address)
{
    if (!mp_watch_stop(watch))
        return result;
    if (result == CUDA_SUCCESS && address)
        mp_watch_owner(watch, MP_RECORD_FREE, address);
    else
        mp_watch_end(watch);
    return result;
}

static struct mp_call_stamp instant(void)
{
    uint64_t now = mp_os_nanoseconds();
    return (struct mp_call_stamp){.start = now, .end = now};
}

void mp_note_backing(const struct mp_cache *cache, const struct mp_cached *block)
{
    const struct mp_context *context = atomic_load(&cache->context);
    if (!mp_is_recording() || !context || block->shelf != MP_SHELF_DEVICE)
        return;
    struct mp_place_of_work place = mp_record_context(context->handle);
    struct mp_allocation_record record = {
        MP_HEAD(mp_allocation_record, MP_RECORD_ALLOCATION, MP_MEMORY_PLAIN),
        .call = instant(),
        .address = block->range.address,
        .bytes = block->range.size,
        .size = block->range.size,
        .context = place.context,
        .device = (uint16_t)place.device,
        .flags = MP_BLOCK_BACKING};
    mp_file_write(&record.head);
}

void mp_note_backing_gone(const struct mp_cached *block)
{
    if (!mp_is_recording() || block->shelf != MP_SHELF_DEVICE)
        return;
    struct mp_free_record record = {MP_HEAD(mp_free_record, MP_RECORD_FREE, 0), .call = instant(),
                                    .address = block->range.address, .flags = MP_BLOCK_BACKING};
    mp_file_write(&record.head);
}

CUresult cuMemAllocManaged(CUdeviceptr *address, size_t bytes, unsigned flags)
{
    struct mp_watch watch = mp_watch_memory(MP_NO_STREAM);
    CUresult result = CUDA_SUCCESS;
    MP_RETRYING(result, cuMemAllocManaged, address, bytes, flags);
    return mp_watched_block(
        &watch, result,
        (struct mp_block_note){MP_MEMORY_MANAGED, result ? 0 : *address, .bytes = bytes});
}

CUresult cuMemHostRegister_v2(void *pointer, size_t bytes, unsigned flags)
{
    struct mp_watch watch = mp_watch_memory(MP_NO_STREAM);
    CUresult result = CUDA_SUCCESS;
    MP_RETRYING(result, cuMemHostRegister_v2, pointer, bytes, flags);
    return mp_watched_block(
        &watch, result,
        (struct mp_block_note){MP_MEMORY_REGISTERED, (uintptr_t)pointer, .bytes = bytes});
}

CUresult cuMemHostUnregister(void *pointer)
{
    struct mp_watch watch = mp_watch_memory(MP_NO_STREAM);
    return mp_watched_free(&watch, MP_REAL(cuMemHostUnregister, pointer), (uintptr_t)pointer);
}
