#include "pool/lane.h"

#include "os/os.h"

/* It takes this many fences to undo one wait for the pool's lock. */
#define TOLERANCE_FOR_QUEUEING 8

_Atomic(struct mp_lane *) mp_quick_lanes[MP_QUICK_SETS][2];

void mp_lanes_init(struct mp_lanes *lanes, struct mp_pool *pool)
{
    lanes->pool = pool;
    mp_list_init(&lanes->in_use);
    mp_list_init(&lanes->spare);
}

static size_t bucket_of(const struct mp_stream_key *key)
{
    return ((key->id ? key->id : key->name) * 0x9E3779B97F4A7C15U >> 32) % MP_LANE_BUCKETS;
}

static bool has_key(const struct mp_lane *lane, const struct mp_stream_key *key)
{
    return (lane->key.name == key->name || key->kind == MP_STREAM_IDENTIFIED) &&
           lane->key.kind == key->kind && lane->key.context == key->context &&
           lane->key.id == key->id && !lane->is_orphan;
}

struct mp_lane *mp_lanes_find(const struct mp_lanes *lanes, const struct mp_stream_key *key)
{
    struct mp_lane *lane = lanes->buckets[bucket_of(key)];
    while (lane && !has_key(lane, key))
        lane = lane->next_in_bucket;
    return lane;
}

static struct mp_lane *take_spare(struct mp_lanes *lanes)
{
    if (!mp_list_is_empty(&lanes->spare)) {
        struct mp_lane *lane = mp_lane_of(lanes->spare.previous);
        mp_list_remove(&lane->link);
        return lane;
    }
    struct mp_lane *lane = mp_os_aligned_new(sizeof *lane);
    if (!lane)
        return NULL;
    atomic_init(&lane->id, MP_NO_ID);
    lane->pool = lanes->pool;
    lane->timeline.open = 1;
    lane->heap.serial = 1;
    lane->eager_fences = MP_YOUNG_FENCES;
    mp_list_init(&lane->closed_spans);
    mp_list_init(&lane->open_spans);
    return lane;
}

struct mp_lane *mp_lanes_add(struct mp_lanes *lanes, const struct mp_stream_key *key)
{
    struct mp_lane *lane = take_spare(lanes);
    if (!lane)
        return NULL;
    lane->key = *key;
    lane->is_orphan = false;
    lane->times_held_back = 0;
    atomic_store(&lane->tolerance, MP_LEAST_TOLERANCE);
    lane->next_in_bucket = lanes->buckets[bucket_of(key)];
    lanes->buckets[bucket_of(key)] = lane;
    mp_list_append(&lanes->in_use, &lane->link);
    lanes->count++;
    return lane;
}

void mp_lanes_retire(struct mp_lanes *lanes, struct mp_lane *lane)
{
    mp_lane_lock(lane);
    atomic_store(&lane->id, MP_NO_ID);
    mp_heap_clear(&lane->heap);
    lane->eager_fences = MP_YOUNG_FENCES;
    lane->batch_frees = 0;
    lane->batch_bytes = 0;
    mp_lane_unlock(lane);
    lane->lent_bytes = 0;

    mp_timeline_pass(&lane->timeline, mp_lane_close_fence(lane));
    mp_capture_drop(lane->capture);
    mp_event_drop(lane->last_free);
    lane->capture = NULL;
    lane->last_free = NULL;

    struct mp_lane **link = &lanes->buckets[bucket_of(&lane->key)];
    while (*link != lane)
        link = &(*link)->next_in_bucket;
    *link = lane->next_in_bucket;
    mp_list_remove(&lane->link);
    mp_list_append(&lanes->spare, &lane->link);
    lanes->count--;
}

void mp_lane_publish(struct mp_lane *lane)
{
    uint64_t id = lane->key.id;
    if (mp_quick_lane(id))
        return;
    mp_lane_lock(lane);
    atomic_store(&lane->id, id);
    mp_lane_unlock(lane);
    _Atomic(struct mp_lane *) *set = mp_quick_lanes[id % MP_QUICK_SETS];
    atomic_store(&set[1], atomic_exchange(&set[0], lane));
}

void mp_lane_note_queueing(struct mp_lane *lane)
{
    uint64_t raised = atomic_load(&lane->tolerance) + TOLERANCE_FOR_QUEUEING;
    atomic_store_explicit(&lane->tolerance, (unsigned)mp_min(raised, MP_MOST_TOLERANCE),
                          memory_order_relaxed);
}

void mp_lane_note_fence(struct mp_lane *lane)
{
    uint64_t lowered = atomic_load(&lane->tolerance) - 1;
    atomic_store_explicit(&lane->tolerance, (unsigned)mp_max(lowered, MP_LEAST_TOLERANCE),
                          memory_order_relaxed);
}

uint64_t mp_lane_close_fence(struct mp_lane *lane)
{
    mp_lane_lock(lane);
    uint64_t closed = lane->timeline.open++;
    mp_heap_open_fence(&lane->heap, lane->timeline.open);
    mp_lane_unlock(lane);
    atomic_store_explicit(&lane->fence_is_due, false, memory_order_relaxed);
    mp_list_splice(&lane->closed_spans, &lane->open_spans);
    lane->open_bytes = 0;
    lane->open_frees = 0;
    return closed;
}
