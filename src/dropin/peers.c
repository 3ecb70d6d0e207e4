#include "dropin/peers.h"

#include "dropin/retry.h"
#include "dropin/settings.h"

#include <stdlib.h>

/* `user` has been given access to the memory of `owner`. The list only grows. */
struct peer {
    struct mp_context *user;
    CUcontext owner;
    atomic_bool has_access;
    struct peer *older;
};

static _Atomic(struct peer *) peers;
/* A peer could not be noted, so every context counts as one. */
static atomic_bool has_unknown_peer;

static void note_peer(CUcontext owner)
{
    CUcontext current = NULL;
    struct peer *peer = malloc(sizeof *peer);
    if (!peer || mp_cuda.context_get_current(&current) != CUDA_SUCCESS ||
        mp_context_of_current(current, &peer->user) != CUDA_SUCCESS) {
        free(peer);
        atomic_store(&has_unknown_peer, true);
        return;
    }
    peer->owner = owner;
    atomic_init(&peer->has_access, true);
    peer->older = atomic_load(&peers);
    while (!atomic_compare_exchange_weak(&peers, &peer->older, peer))
        continue;
}

CUresult cuCtxEnablePeerAccess(CUcontext peer, unsigned flags)
{
    CUresult result = CUDA_SUCCESS;
    MP_RETRYING(result, cuCtxEnablePeerAccess, peer, flags);
    if (result == CUDA_SUCCESS && mp_dropin_is_on())
        note_peer(peer);
    return result;
}

CUresult cuCtxDisablePeerAccess(CUcontext peer)
{
    CUcontext current = NULL;
    CUresult result = MP_REAL(cuCtxDisablePeerAccess, peer);
    if (result != CUDA_SUCCESS || !mp_dropin_is_on() ||
        mp_cuda.context_get_current(&current) != CUDA_SUCCESS)
        return result;
    for (struct peer *known = atomic_load(&peers); known; known = known->older) {
        if (known->user->handle == current && known->owner == peer)
            atomic_store(&known->has_access, false);
    }
    return result;
}

static bool has_record(int device)
{
    struct mp_context *context = mp_contexts();
    while (context && !(context->device == device && mp_context_is_alive(context)))
        context = context->older;
    return context != NULL;
}

bool mp_has_stranger(void)
{
    for (int device = 0; device < mp_cuda.device_count; device++) {
        unsigned flags = 0;
        int active = 0;
        if (!has_record(device) &&
            (mp_cuda.primary_get_state(device, &flags, &active) != CUDA_SUCCESS || active))
            return true;
    }
    return false;
}

/* Every context can reach pinned memory. */
bool mp_may_use(struct mp_context *user, const struct mp_cache *cache, enum mp_shelf shelf)
{
    const struct mp_context *owner = atomic_load(&cache->context);
    if (user == owner || !owner)
        return false;
    bool has_access = shelf != MP_SHELF_DEVICE || atomic_load(&has_unknown_peer);
    for (const struct peer *peer = atomic_load(&peers); peer; peer = peer->older)
        has_access |=
            peer->user == user && peer->owner == owner->handle && atomic_load(&peer->has_access);
    return has_access && mp_context_is_alive(user);
}

bool mp_cache_is_shared(const struct mp_cache *cache, enum mp_shelf shelf)
{
    struct mp_context *user = mp_contexts();
    while (user && !mp_may_use(user, cache, shelf))
        user = user->older;
    return user || (shelf != MP_SHELF_DEVICE && mp_has_stranger());
}
