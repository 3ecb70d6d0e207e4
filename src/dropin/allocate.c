/* The allocations that the cache serves. Anything odd about one is left for the driver to judge. */
#include "dropin/caches.h"
#include "dropin/checked.h"
#include "dropin/gates.h"
#include "dropin/retry.h"
#include "dropin/settings.h"
#include "dropin/shed.h"
#include "dropin/wait.h"
#include "dropin/watch_memory.h"
#include "os/os.h"

#define HOST_FLAGS (MP_SHELF_COUNT - MP_SHELF_HOST_FLAGS - 1U)
#define LARGEST_CACHED (MP_LARGEST_RANGE / 2)
/* The driver has its own say on wider rows. */
#define LARGEST_PITCHED_WIDTH MP_GIB

static bool is_cacheable(uint64_t bytes)
{
    return bytes > 0 && bytes <= LARGEST_CACHED && mp_dropin_is_on() &&
           !mp_settings.only_observes && !mp_is_capturing();
}

static void count(_Atomic uint64_t *counter)
{
    atomic_fetch_add_explicit(counter, 1, memory_order_relaxed);
}

/* Sets *is_full if the cache had rather not grow for this request. */
static uint64_t take_idle(struct mp_cache *cache, enum mp_shelf shelf, uint64_t bytes,
                          bool *is_full)
{
    mp_lock(&cache->lock);
    uint64_t address = mp_cache_take(cache, shelf, bytes);
    *is_full = !address && !mp_cache_may_grow(cache, shelf, bytes);
    mp_unlock(&cache->lock);
    return address;
}

/* Where frees do not wait, this is what keeps a CPU that runs ahead from growing without end. */
static uint64_t take_pending(struct mp_cache *cache, enum mp_shelf shelf, uint64_t bytes)
{
    bool is_full = false;
    mp_cache_fence(cache);
    uint64_t address = take_idle(cache, shelf, bytes, &is_full);
    while (is_full && mp_cache_await_oldest(cache))
        address = take_idle(cache, shelf, bytes, &is_full);
    return address;
}

static uint64_t take_cached(enum mp_shelf shelf, uint64_t bytes)
{
    struct mp_cache *cache = mp_cache_current();
    if (!cache)
        return 0;
    bool is_full = false;
    uint64_t address = take_idle(cache, shelf, bytes, &is_full);
    if (!address && mp_settings.no_wait)
        address = take_pending(cache, shelf, bytes);
    if (address) {
        count(&cache->tally->allocations);
        count(&cache->tally->hits);
    }
    return address;
}

static CUresult ask_driver(enum mp_shelf shelf, uint64_t size, uint64_t *address)
{
    CUdeviceptr on_device = 0;
    void *on_host = NULL;
    CUresult result = CUDA_SUCCESS;
    unsigned attempts = 0;
    do {
        if (shelf == MP_SHELF_DEVICE)
            result = MP_REAL(cuMemAlloc_v2, &on_device, size);
        else if (shelf == MP_SHELF_HOST)
            result = MP_REAL(cuMemAllocHost_v2, &on_host, size);
        else
            result = MP_REAL(cuMemHostAlloc, &on_host, size, shelf - MP_SHELF_HOST_FLAGS);
    } while (mp_should_retry(result, &attempts));
    *address = shelf == MP_SHELF_DEVICE ? on_device : (uintptr_t)on_host;
    return result;
}

/* A block that cannot be entered in the books is simply the driver's, and so is its free. */
static void adopt(enum mp_shelf shelf, uint64_t address, uint64_t bytes)
{
    struct mp_cache *cache = mp_cache_open();
    if (!cache)
        return;
    struct mp_cached block = {.range = {.address = address, .size = mp_cache_size_for(bytes)},
                              .bytes = bytes,
                              .shelf = shelf};
    mp_lock(&cache->lock);
    mp_cache_add(cache, &block);
    mp_unlock(&cache->lock);
    count(&cache->tally->allocations);
    /* By default an allocation does not wait for the device, so neither may this. */
    if (mp_settings.no_wait)
        mp_cache_shed(cache, mp_os_nanoseconds());
    else
        mp_cache_shed_if_quiet(cache);
}

static uint64_t allocate_checked(enum mp_shelf shelf, uint64_t bytes, const void *caller)
{
    uint64_t address = 0;
    bool is_admitted = ask_driver(shelf, mp_guarded_size(bytes), &address) == CUDA_SUCCESS &&
                       mp_dropin_admit(address, bytes, shelf != MP_SHELF_DEVICE, caller);
    return is_admitted ? address : 0;
}

/* After a failure the caller makes the program's own call, which fails in the driver's own way. */
static uint64_t allocate(enum mp_shelf shelf, uint64_t bytes, const void *caller)
{
    if (!is_cacheable(bytes))
        return 0;
    if (mp_is_checking())
        return allocate_checked(shelf, bytes, caller);
    uint64_t address = take_cached(shelf, bytes);
    if (address)
        return address;
    if (ask_driver(shelf, mp_cache_size_for(bytes), &address) != CUDA_SUCCESS)
        return 0;
    adopt(shelf, address, bytes);
    return address;
}

CUresult cuMemAlloc_v2(CUdeviceptr *address, size_t bytes)
{
    struct mp_watch watch = mp_watch_memory(MP_NO_STREAM);
    CUresult result = CUDA_SUCCESS;
    uint64_t served = address ? allocate(MP_SHELF_DEVICE, bytes, MP_CALLER()) : 0;
    if (served)
        *address = served;
    else
        MP_RETRYING(result, cuMemAlloc_v2, address, bytes);
    struct mp_block_note block = {MP_MEMORY_PLAIN, result || !address ? 0 : *address,
                                  .bytes = bytes};
    return mp_watched_block(&watch, result, block);
}

static CUresult watched_pinned(struct mp_watch *watch, CUresult result, void **pointer,
                               size_t bytes, unsigned flags)
{
    struct mp_block_note block = {MP_MEMORY_PINNED, result || !pointer ? 0 : (uintptr_t)*pointer,
                                  .bytes = bytes};
    if (flags & CU_MEMHOSTALLOC_WRITECOMBINED)
        block.flags = MP_BLOCK_WRITE_COMBINED;
    return mp_watched_block(watch, result, block);
}

CUresult cuMemAllocHost_v2(void **pointer, size_t bytes)
{
    struct mp_watch watch = mp_watch_memory(MP_NO_STREAM);
    CUresult result = CUDA_SUCCESS;
    uint64_t served = pointer ? allocate(MP_SHELF_HOST, bytes, MP_CALLER()) : 0;
    if (served)
        *pointer = (void *)(uintptr_t)served;
    else
        MP_RETRYING(result, cuMemAllocHost_v2, pointer, bytes);
    return watched_pinned(&watch, result, pointer, bytes, 0);
}

CUresult cuMemHostAlloc(void **pointer, size_t bytes, unsigned flags)
{
    struct mp_watch watch = mp_watch_memory(MP_NO_STREAM);
    CUresult result = CUDA_SUCCESS;
    uint64_t served = pointer && flags <= HOST_FLAGS
                          ? allocate(MP_SHELF_HOST_FLAGS + flags, bytes, MP_CALLER())
                          : 0;
    if (served)
        *pointer = (void *)(uintptr_t)served;
    else
        MP_RETRYING(result, cuMemHostAlloc, pointer, bytes, flags);
    return watched_pinned(&watch, result, pointer, bytes, flags);
}

/* The driver rounds a row up to its pitch for one byte. The block that shows it joins the cache. */
static size_t pitch_unit(unsigned element)
{
    struct mp_cache *cache = mp_cache_current();
    _Atomic size_t *known = cache ? &cache->pitch_units[element / 8] : NULL;
    size_t unit = known ? atomic_load(known) : 0;
    CUdeviceptr address = 0;
    if (unit || MP_REAL(cuMemAllocPitch_v2, &address, &unit, 1, 1, element) != CUDA_SUCCESS)
        return unit;
    cache = mp_cache_open();
    struct mp_cached block = {.range = {.address = address, .size = mp_cache_size_for(unit)},
                              .bytes = unit};
    if (!cache || block.range.size != unit || mp_is_checking()) {
        mp_cuda.mem_free(address);
        if (cache)
            atomic_store(&cache->pitch_units[element / 8], unit);
        return unit;
    }
    mp_lock(&cache->lock);
    if (mp_cache_add(cache, &block))
        mp_cache_keep(cache, mp_cache_at(cache, address), mp_os_nanoseconds());
    mp_unlock(&cache->lock);
    atomic_store(&cache->pitch_units[element / 8], unit);
    return unit;
}

CUresult cuMemAllocPitch_v2(CUdeviceptr *address, size_t *pitch, size_t width, size_t rows,
                            unsigned element)
{
    struct mp_watch watch = mp_watch_memory(MP_NO_STREAM);
    bool is_plain = address && pitch && (element == 4 || element == 8 || element == 16) &&
                    width <= LARGEST_PITCHED_WIDTH && is_cacheable(width) && is_cacheable(rows);
    size_t unit = is_plain ? pitch_unit(element) : 0;
    uint64_t row = unit ? mp_round_up(width, unit) : 0;
    uint64_t served = row && rows <= LARGEST_CACHED / row
                          ? allocate(MP_SHELF_DEVICE, row * rows, MP_CALLER())
                          : 0;
    CUresult result = CUDA_SUCCESS;
    if (served) {
        *address = served;
        *pitch = row;
    } else {
        MP_RETRYING(result, cuMemAllocPitch_v2, address, pitch, width, rows, element);
    }
    struct mp_block_note block = {MP_MEMORY_PITCHED, .bytes = width * rows};
    if (result == CUDA_SUCCESS && address && pitch) {
        block.address = *address;
        block.size = *pitch * rows;
    }
    return mp_watched_block(&watch, result, block);
}
