#include "host/supply.h"

#include "host/fences.h"
#include "host/limit.h"
#include "os/memory.h"

static const millpond_host_kind kinds[MP_HOST_SHELVES] = {
    [MP_HOST_PINNED] = MILLPOND_KIND_PINNED,
    [MP_HOST_WRITE_COMBINED] = MILLPOND_KIND_WRITE_COMBINED,
    [MP_HOST_MAPPED] = MILLPOND_KIND_MAPPED,
    [MP_HOST_PAGEABLE] = MILLPOND_KIND_PAGEABLE,
    [MP_HOST_STAGING] = MILLPOND_KIND_PINNED};

static struct mp_heap *heap_of(const struct mp_host_request *request)
{
    return &request->pool->heaps[request->shelf];
}

static CUresult carve(struct mp_host_request *request, struct mp_range *idle)
{
    struct mp_heap *heap = heap_of(request);
    request->lacks_bookkeeping = !mp_heap_prepare(heap);
    if (request->lacks_bookkeeping)
        return CUDA_ERROR_UNKNOWN;
    request->block = (struct mp_host_block){heap, mp_host_block_carve(heap, idle, request->bytes)};
    return CUDA_SUCCESS;
}

CUresult mp_host_take_idle(struct mp_host_request *request)
{
    const struct mp_bins *bins = &heap_of(request)->idle;
    uint64_t size = mp_heap_size_for(request->bytes);
    struct mp_range *idle = mp_bins_fit(bins, size);
    if (!idle) {
        mp_host_poll(request->pool);
        idle = mp_bins_best_fit(bins, size);
    }
    return idle ? carve(request, idle) : CUDA_ERROR_OUT_OF_MEMORY;
}

/* The pool is not locked. */
static CUresult create_charged(const struct mp_slab_recipe *recipe, uint64_t size,
                               struct mp_host_slab **slab)
{
    if (!mp_host_charge(size))
        return CUDA_ERROR_OUT_OF_MEMORY;
    CUresult result = mp_host_slab_create(recipe, size, slab);
    if (result != CUDA_SUCCESS)
        atomic_fetch_sub(&mp_host.held_bytes, size);
    return result;
}

/* Other threads may have used up what the heap had prepared. */
static CUresult enter_and_carve(struct mp_host_request *request, struct mp_host_slab *slab,
                                const struct mp_context *context)
{
    struct mp_host_pool *pool = request->pool;
    bool is_alive = atomic_load(&pool->context) == context;
    slab->heap = heap_of(request);
    pool->driver_calls++;
    if (is_alive && mp_heap_prepare(slab->heap)) {
        mp_host_note_peak();
        return carve(request, mp_host_slab_enter(pool, slab));
    }
    uint64_t size = slab->size;
    request->lacks_bookkeeping = is_alive;
    mp_unlock(&pool->lock);
    if (!is_alive)
        mp_host_slab_forget(slab);
    else if (!mp_capture_in_progress())
        mp_host_slab_release(slab);
    atomic_fetch_sub(&mp_host.held_bytes, size);
    mp_lock(&pool->lock);
    return is_alive ? CUDA_ERROR_UNKNOWN : CUDA_ERROR_CONTEXT_IS_DESTROYED;
}

CUresult mp_host_take_new(struct mp_host_request *request, uint64_t slab_bytes)
{
    struct mp_host_pool *pool = request->pool;
    uint64_t least = mp_round_up(request->bytes, MP_HOST_PAGE);
    uint64_t size = mp_min(slab_bytes, mp_round_down(mp_host_room(), MP_HOST_PAGE));
    if (size < least)
        return CUDA_ERROR_OUT_OF_MEMORY;
    request->lacks_bookkeeping = !mp_heap_prepare(heap_of(request));
    if (request->lacks_bookkeeping)
        return CUDA_ERROR_UNKNOWN;
    const struct mp_context *context = atomic_load(&pool->context);
    struct mp_slab_recipe recipe = {pool->traits, kinds[request->shelf],
                                    atomic_load(&mp_host.copy_threads)};
    struct mp_host_slab *slab = NULL;

    atomic_fetch_add(&mp_host.slabs_in_transit, 1);
    mp_unlock(&pool->lock);
    CUresult result = create_charged(&recipe, size, &slab);
    if (result == CUDA_ERROR_OUT_OF_MEMORY && size > least)
        result = create_charged(&recipe, least, &slab);
    mp_lock(&pool->lock);

    if (result == CUDA_SUCCESS)
        result = enter_and_carve(request, slab, context);
    atomic_fetch_sub(&mp_host.slabs_in_transit, 1);
    return result;
}
