/* Frees. Only the plain case stays in the cache; the driver gets the rest, errors included. */
#include "dropin/caches.h"
#include "dropin/checked.h"
#include "dropin/gates.h"
#include "dropin/peers.h"
#include "dropin/real.h"
#include "dropin/settings.h"
#include "dropin/shed.h"
#include "dropin/wait.h"
#include "dropin/watch_memory.h"
#include "os/os.h"

#include <stdlib.h>

/* Frees that do not wait share one context-wide event among this many. */
#define BATCH_FREES 32

/* Marks the block as being freed, if it is one that this cache can keep. */
static struct mp_cached *begin_free(struct mp_cache *cache, uint64_t address, bool is_host)
{
    mp_lock(&cache->lock);
    struct mp_cached *block = mp_cache_at(cache, address);
    if (block && block->range.address == address && block->range.state == MP_CACHED_LIVE &&
        (block->shelf != MP_SHELF_DEVICE) == is_host && !block->is_exposed &&
        block->range.size <= mp_settings.limit_bytes)
        block->range.state = MP_CACHED_FREEING;
    else
        block = NULL;
    mp_unlock(&cache->lock);
    return block;
}

static void keep_without_waiting(struct mp_cache *cache, struct mp_cached *block)
{
    uint64_t now = mp_os_nanoseconds();
    mp_lock(&cache->lock);
    mp_cache_keep_pending(cache, block, now);
    bool batch_is_full = cache->open_frees >= BATCH_FREES;
    mp_unlock(&cache->lock);
    if (batch_is_full)
        mp_cache_fence(cache);
}

/* If the wait fails, the driver frees the block. That spares a capture that has begun meanwhile. */
static bool keep_after_waiting(struct mp_cache *cache, struct mp_cached *block)
{
    if (!mp_cache_wait(cache, block->shelf)) {
        mp_lock(&cache->lock);
        return mp_cache_give_back(cache, block) == CUDA_SUCCESS;
    }
    uint64_t now = mp_os_nanoseconds();
    mp_lock(&cache->lock);
    mp_cache_keep(cache, block, now);
    mp_unlock(&cache->lock);
    mp_cache_shed(cache, now);
    return true;
}

static bool keep(uint64_t address, bool is_host)
{
    struct mp_cache *cache = mp_is_capturing() ? NULL : mp_cache_current();
    struct mp_cached *block = cache ? begin_free(cache, address, is_host) : NULL;
    if (!block)
        return false;
    if (!mp_settings.no_wait || mp_cache_is_shared(cache, block->shelf) ||
        mp_caches_pass_limit(cache->device, block->range.size))
        return keep_after_waiting(cache, block);
    keep_without_waiting(cache, block);
    return true;
}

/* A free that the driver is to make. */
struct handover {
    uint64_t address;
    struct mp_cache *cache;
    struct mp_cached *block;
};

/*
 * The block leaves the books first, since the driver may issue its address again at once. For one
 * that the program has freed already, the driver gets an address that it refuses in the same way.
 */
static struct handover begin_handover(uint64_t address)
{
    struct handover handover = {.address = address};
    struct mp_cached *block = NULL;
    struct mp_cache *cache = mp_cache_lock_holder(address, &block);
    if (!cache)
        return handover;
    if (block->range.address == address && block->range.state == MP_CACHED_LIVE) {
        mp_cache_remove(cache, block);
        handover = (struct handover){address, cache, block};
    } else if (block->range.address == address) {
        handover.address++;
    }
    mp_unlock(&cache->lock);
    return handover;
}

static CUresult end_handover(const struct handover *handover, CUresult result)
{
    if (handover->block && result != CUDA_SUCCESS) {
        mp_lock(&handover->cache->lock);
        mp_cache_add(handover->cache, handover->block);
        mp_unlock(&handover->cache->lock);
    }
    free(handover->block);
    return result;
}

CUresult cuMemFree_v2(CUdeviceptr address)
{
    struct mp_watch watch = mp_watch_memory(MP_NO_STREAM);
    CUresult result = CUDA_SUCCESS;
    if (!mp_dropin_free_checked(address, false, MP_CALLER(), &result) && !keep(address, false)) {
        struct handover handover = begin_handover(address);
        result = end_handover(&handover, MP_REAL(cuMemFree_v2, handover.address));
    }
    return mp_watched_free(&watch, result, address);
}

CUresult cuMemFreeHost(void *pointer)
{
    struct mp_watch watch = mp_watch_memory(MP_NO_STREAM);
    CUresult result = CUDA_SUCCESS;
    if (!mp_dropin_free_checked((uintptr_t)pointer, true, MP_CALLER(), &result) &&
        !keep((uintptr_t)pointer, true)) {
        struct handover handover = begin_handover((uintptr_t)pointer);
        result =
            end_handover(&handover, MP_REAL(cuMemFreeHost, (void *)(uintptr_t)handover.address));
    }
    return mp_watched_free(&watch, result, (uintptr_t)pointer);
}

CUresult cuMemFreeAsync(CUdeviceptr address, CUstream stream)
{
    struct mp_watch watch = mp_watch_call(stream);
    struct handover handover = begin_handover(mp_dropin_stop_checking(address, MP_CALLER()));
    CUresult result = end_handover(&handover, MP_REAL(cuMemFreeAsync, handover.address, stream));
    return mp_watched_free(&watch, result, address);
}

CUresult cuMemFreeAsync_ptsz(CUdeviceptr address, CUstream stream)
{
    struct mp_watch watch = mp_watch_call(stream ? stream : CU_STREAM_PER_THREAD);
    struct handover handover = begin_handover(mp_dropin_stop_checking(address, MP_CALLER()));
    CUresult result =
        end_handover(&handover, MP_REAL(cuMemFreeAsync_ptsz, handover.address, stream));
    return mp_watched_free(&watch, result, address);
}
