#include "host/pools.h"

#include "host/fences.h"
#include "os/os.h"
#include "os/size.h"

/* Readers take no lock. Whoever gives a pool to a context takes this one first. */
static _Atomic(struct mp_host_pool *) pools;
static struct mp_lock pools_lock;

struct mp_host_pool *mp_host_pools(void)
{
    return atomic_load(&pools);
}

struct mp_context *mp_host_living_context(struct mp_host_pool *pool)
{
    struct mp_context *context = atomic_load(&pool->context);
    if (!context || mp_context_is_alive(context))
        return context;
    mp_lock(&pool->lock);
    if (atomic_load(&pool->context) == context) {
        mp_host_fences_clear(pool);
        mp_host_pool_clear(pool);
        atomic_store(&pool->context, NULL);
    }
    mp_unlock(&pool->lock);
    return NULL;
}

static struct mp_host_pool *find(const struct mp_context *context)
{
    struct mp_host_pool *pool = mp_host_pools();
    while (pool && atomic_load(&pool->context) != context)
        pool = pool->older;
    return pool;
}

static struct mp_host_pool *find_or_make_unused(void)
{
    for (struct mp_host_pool *pool = mp_host_pools(); pool; pool = pool->older)
        mp_host_living_context(pool);
    struct mp_host_pool *pool = find(NULL);
    if (pool || !(pool = mp_os_aligned_new(sizeof *pool)))
        return pool;
    pool->older = mp_host_pools();
    mp_list_init(&pool->queues);
    atomic_store(&pools, pool);
    return pool;
}

static CUresult assign(struct mp_context *context, struct mp_host_pool **pool)
{
    struct mp_traits traits;
    CUresult result = mp_traits_read(context->device, &traits);
    if (result != CUDA_SUCCESS)
        return result;
    *pool = find_or_make_unused();
    if (!*pool)
        return MP_NO_HOST_MEMORY;
    mp_lock(&(*pool)->lock);
    (*pool)->traits = traits;
    atomic_store(&(*pool)->context, context);
    mp_unlock(&(*pool)->lock);
    return CUDA_SUCCESS;
}

CUresult mp_host_pool_lock(struct mp_context *context, struct mp_host_pool **pool)
{
    *pool = find(context);
    if (!*pool) {
        mp_lock(&pools_lock);
        *pool = find(context);
        CUresult result = *pool ? CUDA_SUCCESS : assign(context, pool);
        mp_unlock(&pools_lock);
        if (result != CUDA_SUCCESS)
            return result;
    }
    mp_lock(&(*pool)->lock);
    if (atomic_load(&(*pool)->context) == context)
        return CUDA_SUCCESS;
    mp_unlock(&(*pool)->lock);
    return CUDA_ERROR_CONTEXT_IS_DESTROYED;
}

bool mp_host_may_have_trait(struct mp_context *context, unsigned traits)
{
    struct mp_host_pool *pool = NULL;
    if (mp_host_pool_lock(context, &pool) != CUDA_SUCCESS)
        return true;
    bool has = pool->traits.flags & traits;
    mp_unlock(&pool->lock);
    return has;
}

struct mp_host_pool *mp_host_lock_holder(const void *ptr)
{
    for (struct mp_host_pool *pool = mp_host_pools(); pool; pool = pool->older) {
        mp_lock(&pool->lock);
        bool holds = mp_host_slab_at(pool, (uintptr_t)ptr) != NULL;
        if (holds && mp_context_is_alive(atomic_load(&pool->context)))
            return pool;
        mp_unlock(&pool->lock);
        /* A dead context's addresses may have gone to a living one. */
        if (holds)
            mp_host_living_context(pool);
    }
    return NULL;
}

void mp_host_poll_all(void)
{
    struct mp_relaxation relaxation = mp_relax();
    for (struct mp_host_pool *pool = mp_host_pools(); pool; pool = pool->older) {
        if (!mp_host_living_context(pool) || relaxation.result != CUDA_SUCCESS)
            continue;
        mp_lock(&pool->lock);
        mp_host_poll(pool);
        mp_unlock(&pool->lock);
    }
    mp_relax_end(relaxation);
}

millpond_stats mp_host_stats(void)
{
    millpond_stats stats = {0};
    for (struct mp_host_pool *pool = mp_host_pools(); pool; pool = pool->older) {
        mp_lock(&pool->lock);
        mp_host_pool_add_stats(pool, &stats);
        mp_unlock(&pool->lock);
    }
    stats.peak_held_bytes = mp_max(atomic_load(&mp_host.peak_held_bytes), stats.held_bytes);
    return stats;
}
