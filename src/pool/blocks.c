#include "pool/blocks.h"

#include "host/owners.h"
#include "os/error.h"
#include "pool/checked.h"
#include "pool/recorded.h"
#include "pool/start.h"

static bool holds(struct mp_pool *pool, const void *ptr)
{
    mp_lock(&pool->lock);
    bool found = mp_spans_at(&pool->spans, (uintptr_t)ptr) != NULL;
    mp_unlock(&pool->lock);
    return found;
}

struct mp_pool *mp_pool_holding(const void *ptr)
{
    /* A dead context's addresses may have gone to a living one. */
    struct mp_pool *pool = mp_pools();
    while (pool && !(holds(pool, ptr) && mp_pool_living_context(pool)))
        pool = pool->older;
    return pool;
}

millpond_status mp_fail_no_pool(const void *ptr, const char *verb)
{
    if (!mp_host_holds(ptr))
        return mp_fail_not_ours(ptr, verb);
    return mp_fail(MILLPOND_ERROR_INVALID_POINTER,
                   "cannot %s %p: it is host memory, from millpond_host_malloc", verb, ptr);
}

/* The span is lent and its lane locked. Only a misuse pays for this walk. */
static millpond_status explain_miss(const struct mp_span *span, const void *ptr, const char *verb)
{
    uint64_t address = (uintptr_t)ptr;
    const struct mp_range *range = span->edge->above;
    while (mp_range_end(range) <= address)
        range = range->above;
    /* A live block that starts here, and was not found, is parked. */
    if (range->state != MP_RANGE_LIVE || range->address == address)
        return mp_fail_freed(ptr, verb);
    return mp_fail_interior(ptr, range->address, verb);
}

bool mp_block_try_lock(struct mp_pool *pool, const void *ptr, struct mp_block *block)
{
    const struct mp_span *span = mp_spans_at(&pool->spans, (uintptr_t)ptr);
    block->range = NULL;
    if (!span || span->range.state != MP_SPAN_LENT)
        return false;
    block->lane = span->lane;
    mp_lane_lock(block->lane);
    block->range = mp_heap_find(&block->lane->heap, (uintptr_t)ptr);
    if (!block->range)
        mp_lane_unlock(block->lane);
    return block->range != NULL;
}

millpond_status mp_block_lock(struct mp_pool *pool, const void *ptr, const char *verb,
                              struct mp_block *block)
{
    if (mp_block_try_lock(pool, ptr, block))
        return MILLPOND_OK;
    const struct mp_span *span = mp_spans_at(&pool->spans, (uintptr_t)ptr);
    if (!span)
        return mp_fail_not_ours(ptr, verb);
    if (span->range.state != MP_SPAN_LENT)
        return mp_fail_freed(ptr, verb);
    mp_lane_lock(span->lane);
    millpond_status status = explain_miss(span, ptr, verb);
    mp_lane_unlock(span->lane);
    return status;
}

/* Returns the pool, with it and the block's lane locked, or NULL and the cause in *status. */
static struct mp_pool *find(const void *ptr, const char *verb, struct mp_block *block,
                            millpond_status *status)
{
    struct mp_pool *pool = mp_is_forked_child() ? NULL : mp_pool_holding(ptr);
    if (!pool) {
        *status = mp_is_forked_child() ? mp_start() : mp_fail_no_pool(ptr, verb);
        return NULL;
    }
    mp_lock(&pool->lock);
    *status = mp_block_lock(pool, ptr, verb, block);
    if (block->range)
        return pool;
    mp_unlock(&pool->lock);
    return NULL;
}

static millpond_status retain(void *ptr)
{
    if (!mp_is_forked_child() && mp_host_holds(ptr))
        return mp_host_retain(ptr);
    struct mp_block block;
    millpond_status status = MILLPOND_OK;
    struct mp_pool *pool = find(ptr, "retain", &block, &status);
    if (!pool)
        return status;
    if (mp_claims_prepare(&block.range->claims))
        block.range->claims->owners++;
    else
        status = mp_fail_host_memory();
    mp_lane_unlock(block.lane);
    mp_unlock(&pool->lock);
    return status;
}

millpond_status mp_retain(void *ptr)
{
    struct mp_watch watch = mp_watch_call(MP_NO_STREAM);
    return mp_watched_owner(&watch, retain(ptr), MP_RECORD_RETAIN, ptr);
}

millpond_status millpond_retain(void *ptr)
{
    if (!ptr)
        return MILLPOND_OK;
    return mp_is_checking() ? mp_checked_retain(ptr) : mp_retain(ptr);
}

millpond_status mp_locate(const void *ptr, void **base, size_t *offset)
{
    struct mp_block block;
    millpond_status status = MILLPOND_OK;
    struct mp_pool *pool = find(ptr, "locate", &block, &status);
    if (!pool)
        return status;
    mp_lane_unlock(block.lane);
    const struct mp_page *page = mp_pages_at(&pool->pages, (uintptr_t)ptr);
    if (page->is_slab) {
        *base = (void *)(uintptr_t)page->node.address;
        *offset = (uintptr_t)ptr - page->node.address;
    } else {
        status = mp_fail(MILLPOND_ERROR_UNSUPPORTED,
                         "cannot locate %p: legacy IPC cannot share mapped pages; turn on the "
                         "shareable option, or set MILLPOND_SHAREABLE=1",
                         ptr);
    }
    mp_unlock(&pool->lock);
    return status;
}

millpond_status millpond_locate(const void *ptr, void **base, size_t *offset)
{
    if (!base || !offset)
        return mp_fail(MILLPOND_ERROR_INVALID_VALUE, "base and offset must not be NULL");
    *base = NULL;
    *offset = 0;
    return mp_is_checking() ? mp_checked_locate(ptr, base, offset) : mp_locate(ptr, base, offset);
}
