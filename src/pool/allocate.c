/*
 * A miss climbs a ladder and stops at the first rung that serves it:
 *
 *   1. the lane's heap, then the spans that are ready or pending on this stream alone;
 *   2. spans whose fence has passed since we last looked;
 *   3. the same, merged with what this lane had idle and what others had idle and fenced;
 *   4. growth, or moving idle pages;
 *   5. the rest of what the other lanes have idle, then the ready pages of other contexts;
 *   6. a device-side wait for another stream's fence;
 *   7. a host wait for the context, then returning memory of the wrong shape or context;
 *   8. the user's callback.
 */
#include "pool/allocate.h"

#include "os/error.h"
#include "os/os.h"
#include "pool/drain.h"
#include "pool/fence.h"
#include "pool/loan.h"
#include "pool/recorded.h"
#include "pool/retry.h"
#include "pool/stats.h"
#include "pool/supply.h"
#include "pool/trim.h"
#include "pool/wait.h"

/* Other threads may take what a wait released, and free more. These bound that race. */
#define MOST_DEVICE_WAITS 256
#define MOST_HOST_WAITS 256
#define MOST_NAPS 200
#define NAP_NANOSECONDS 100000

/* A rung that does not serve says this. Any other failure ends the climb. */
#define NOT_HERE CUDA_ERROR_OUT_OF_MEMORY

struct request {
    struct mp_call call;
    uint64_t bytes;
    uint64_t size;
    struct mp_room room;
    uint64_t address;
    /* It could not grow, so it is worth a look at every span. */
    bool is_pressed;
};

/* The lane is locked. */
static void hand_out(struct request *request, struct mp_range *block)
{
    struct mp_lane *lane = request->call.lane;
    /* The graph may use the block whenever it is launched, even after the block's free. */
    if (lane->capture) {
        block->serial = lane->timeline.open;
        mp_fence_await(mp_open_fence(lane));
    }
    /* Such blocks could be freed elsewhere after this stream has gone quiet, and be stranded. */
    if (lane->heap.reused_bytes > MP_LEAST_ALLOWANCE)
        mp_fence_await(mp_open_fence(lane));
    request->address = block->address;
}

static CUresult take_from_lane(struct request *request)
{
    struct mp_lane *lane = request->call.lane;
    mp_lane_lock(lane);
    bool prepared = mp_heap_prepare(&lane->heap);
    struct mp_range *block = mp_heap_allocate(&lane->heap, request->bytes);
    if (block)
        hand_out(request, block);
    mp_lane_unlock(lane);
    if (block)
        return CUDA_SUCCESS;
    return prepared ? NOT_HERE : MP_NO_HOST_MEMORY;
}

/* `span` starts a stretch that is safe for the lane and large enough. */
static CUresult take_from_span(struct request *request, struct mp_span *span)
{
    struct mp_lane *lane = request->call.lane;
    mp_lane_lock(lane);
    struct mp_range *idle = mp_lane_borrow(request->call.pool, lane, span, request->size);
    if (idle)
        hand_out(request, mp_heap_carve(&lane->heap, idle, request->bytes));
    mp_lane_unlock(lane);
    mp_lane_refill(request->call.pool, lane);
    return idle ? CUDA_SUCCESS : MP_NO_HOST_MEMORY;
}

static CUresult take_shared(struct request *request)
{
    struct mp_span *span = mp_lane_best_loan(request->call.pool, request->call.lane, request->size);
    return span ? take_from_span(request, span) : NOT_HERE;
}

/* A query costs as much as ten allocations, so this stops at the first lane that helps. */
static CUresult take_passed(struct request *request)
{
    struct mp_pool *pool = request->call.pool;
    CUresult result = NOT_HERE;
    MP_LIST_EACH (link, &pool->lanes.in_use) {
        if (mp_lane_poll(pool, mp_lane_of(link)))
            result = take_shared(request);
        if (result != NOT_HERE)
            break;
    }
    return result;
}

static CUresult take_gathered(struct request *request)
{
    struct mp_call *call = &request->call;
    mp_pool_drain_parked(call->pool);
    MP_LIST_EACH (link, &call->pool->lanes.in_use) {
        if (mp_lane_of(link) != call->lane) {
            mp_lane_drain_fenced(call->pool, mp_lane_of(link));
            mp_lane_poll(call->pool, mp_lane_of(link));
        }
    }
    mp_lane_drain(call->pool, call->lane);
    if (mp_lane_is_ordered(call->lane))
        mp_lane_gather(call->pool, call->lane, request->is_pressed ? SIZE_MAX : MP_RANGES_DRAINED);
    return take_shared(request);
}

static CUresult take_supplied(struct request *request)
{
    struct mp_span *span = NULL;
    CUresult result = mp_supply(&request->room, request->call.lane, request->size, &span);
    return result == CUDA_SUCCESS ? take_from_span(request, span) : result;
}

/* Rungs 1 to 4, which neither wait nor disturb another lane. */
static CUresult take_nearby(struct request *request)
{
    CUresult result = take_from_lane(request);
    if (result == NOT_HERE)
        result = take_shared(request);
    if (result == NOT_HERE && request->call.lane == request->call.pool->any) {
        mp_call_fence_batch(&request->call);
        result = take_shared(request);
    }
    if (result == NOT_HERE)
        result = take_passed(request);
    if (result == NOT_HERE)
        result = take_gathered(request);
    return result == NOT_HERE ? take_supplied(request) : result;
}

static CUresult take_from_other_lanes(struct request *request)
{
    struct mp_pool *pool = request->call.pool;
    MP_LIST_EACH (link, &pool->lanes.in_use)
        mp_lane_drain(pool, mp_lane_of(link));
    return take_nearby(request);
}

static CUresult take_after_device_wait(struct request *request)
{
    CUresult result = NOT_HERE;
    for (int i = 0; i < MOST_DEVICE_WAITS && result == NOT_HERE; i++) {
        if (!mp_lane_is_ordered(request->call.lane) || !mp_call_follow(&request->call))
            break;
        result = take_nearby(request);
    }
    return result;
}

/* What the device may go on holding if the request is to be met by growth alone. */
static uint64_t bytes_to_keep(const struct request *request)
{
    const struct mp_pool *pool = request->call.pool;
    uint64_t size = mp_round_up(request->size, mp_pool_smallest_page(pool));
    uint64_t lacking = mp_excess(size, mp_room_bytes(&request->room));
    return mp_excess(atomic_load(&pool->device->held_bytes), lacking);
}

/* The pools of other contexts share the device and its limit. */
static CUresult take_from_other_pools(struct request *request, mp_shrink shrink)
{
    struct mp_pool *pool = request->call.pool;
    uint64_t keep_bytes = bytes_to_keep(request);
    mp_unlock(&pool->lock);
    CUresult result = mp_device_shrink(pool->device, shrink, keep_bytes, pool);
    mp_lock(&pool->lock);
    request->room = mp_room_unknown(pool);
    return result == CUDA_SUCCESS ? take_nearby(request) : result;
}

/* Slabs cannot be joined, but they can be traded for a larger one. */
static CUresult take_in_exchange(struct request *request)
{
    struct mp_pool *pool = request->call.pool;
    uint64_t keep_bytes = bytes_to_keep(request);
    if (atomic_load(&pool->device->held_bytes) > keep_bytes + pool->spans.ready.bytes)
        return NOT_HERE;
    CUresult result = mp_pool_release(pool, keep_bytes);
    request->room = mp_room_unknown(pool);
    return result == CUDA_SUCCESS ? take_nearby(request) : result;
}

/* Whether the live blocks leave room, so that waiting might help. */
static bool could_fit(const struct request *request)
{
    struct mp_pool *pool = request->call.pool;
    return mp_pool_live_bytes(pool) + request->size <=
           mp_max(pool->held_bytes, mp_device_capacity(pool->device));
}

static bool is_still_freeing(struct mp_pool *pool)
{
    return mp_pool_awaitable_bytes(pool) > 0 || atomic_load(&pool->device->slabs_leaving) > 0;
}

static CUresult take_after_host_wait(struct request *request)
{
    CUresult result = mp_pool_wait(request->call.pool);
    if (result != CUDA_SUCCESS)
        return result;
    result = take_nearby(request);
    if (result == NOT_HERE)
        result = take_from_other_pools(request, mp_pool_trim);
    if (result == NOT_HERE)
        result = take_in_exchange(request);
    return result == NOT_HERE ? take_from_other_lanes(request) : result;
}

/* Not for ever: the GPU, which the starving request waits for, may be waiting for this thread. */
static void let_the_starving_go_first(struct mp_pool *pool)
{
    for (int i = 0; i < MOST_NAPS && pool->has_starving_request; i++) {
        mp_unlock(&pool->lock);
        mp_os_sleep(NAP_NANOSECONDS);
        mp_lock(&pool->lock);
    }
}

/* Other threads took what a wait released, and have freed more. They now stand back. */
static CUresult take_in_turn(struct request *request)
{
    struct mp_pool *pool = request->call.pool;
    bool has_turn = false;
    CUresult result = NOT_HERE;
    for (int i = 0; i < MOST_HOST_WAITS && result == NOT_HERE && could_fit(request); i++) {
        if (!has_turn)
            let_the_starving_go_first(pool);
        has_turn |= !pool->has_starving_request;
        pool->has_starving_request = true;
        result = take_after_host_wait(request);
        if (!is_still_freeing(pool))
            break;
    }
    if (has_turn)
        pool->has_starving_request = false;
    return result;
}

static CUresult climb(struct request *request)
{
    let_the_starving_go_first(request->call.pool);
    CUresult result = take_nearby(request);
    if (result != NOT_HERE || !could_fit(request))
        return result;
    request->is_pressed = true;
    result = take_from_other_lanes(request);
    if (result == NOT_HERE)
        result = take_from_other_pools(request, mp_pool_shed);
    if (result == NOT_HERE)
        result = take_after_device_wait(request);
    if (result == NOT_HERE)
        result = take_after_host_wait(request);
    if (result == NOT_HERE && is_still_freeing(request->call.pool))
        result = take_in_turn(request);
    return result;
}

/* Sets *device if more memory on it would help. */
static millpond_status attempt(void **ptr, uint64_t bytes, CUstream stream, int *device)
{
    struct request request = {.bytes = bytes};
    CUresult result = mp_call_begin(&request.call, stream);
    if (result != CUDA_SUCCESS)
        return mp_driver_fail(result, "allocate on this stream");

    struct mp_pool *pool = request.call.pool;
    result = NOT_HERE;
    if (bytes <= pool->device->total_bytes) {
        uint64_t held_before = pool->held_bytes;
        request.size = mp_heap_size_for(bytes);
        request.room = mp_room_unknown(pool);
        result = climb(&request);
        if (result != CUDA_SUCCESS)
            mp_pool_undo_growth(pool, held_before);
        *device = result == NOT_HERE ? pool->device->ordinal : -1;
    }
    millpond_status status = MILLPOND_OK;
    if (result == CUDA_SUCCESS)
        *ptr = (void *)(uintptr_t)request.address;
    else if (result == NOT_HERE)
        status = mp_fail_out_of_memory(pool, bytes);
    else
        status = mp_driver_fail(result, "get device memory");
    mp_call_end(&request.call);
    return status;
}

millpond_status mp_allocate(void **ptr, uint64_t bytes, millpond_stream stream)
{
    for (struct mp_retries retries = {0};;) {
        int device = -1;
        struct mp_watch watch = mp_watch_memory(stream);
        millpond_status status = attempt(ptr, bytes, stream, &device);
        mp_watched_allocation(&watch, status, MP_MEMORY_MILLPOND, *ptr, bytes);
        if (device < 0 || !mp_is_worth_retrying(device, bytes, &retries))
            return status;
    }
}
