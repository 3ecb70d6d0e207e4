/*
 * A lane is one stream's part of a pool: a heap of the spans lent to it, and a timeline with the
 * spans that are pending on it.
 *
 * The lane's lock guards the fields up to `heap`; the usual malloc and free take no other. The
 * pool's lock guards the rest and is taken first. `id` and the open serial change under both.
 *
 * A lane is never freed, only reused within its pool, and its serials keep rising. So a stale
 * pointer to one is safe to read, and a stale fence on one has passed.
 */
#ifndef MILLPOND_POOL_LANE_H
#define MILLPOND_POOL_LANE_H

#include "heap/heap.h"
#include "order/capture.h"
#include "order/timeline.h"
#include "os/size.h"

#define MP_NO_ID UINT64_MAX

/* A stream may have this much idle and unfenced, or as much as it has live if that is more. */
#define MP_LEAST_ALLOWANCE (16 * MP_MIB)

/* A young stream fences this many times before it may keep anything. Most short lives end first. */
#define MP_YOUNG_FENCES 64U

/*
 * That is a tolerance of 8 eighths. While threads queue for the pool's lock it rises, up to four
 * times the live bytes, and they need the lock less. It sinks again with each fence.
 */
#define MP_LEAST_TOLERANCE 8U
#define MP_MOST_TOLERANCE 32U

struct mp_lane {
    struct mp_lock lock;
    /* Someone waits for the open fence, so the stream's next call should record it. */
    atomic_bool fence_is_due;
    /* While this is not 0, every free fences. */
    unsigned eager_fences;
    /* In eighths of its live bytes: its allowance. */
    atomic_uint tolerance;
    /* The stream's id if the quick path may use this lane, or else MP_NO_ID. */
    _Atomic uint64_t id;
    /* Parked since the last pacing, whether or not someone has drained them meanwhile. */
    uint64_t batch_frees;
    uint64_t batch_bytes;
    struct mp_heap heap;

    /* Never changes. */
    struct mp_pool *pool;
    struct mp_stream_key key;
    /* No later call may find it by its key. */
    bool is_orphan;
    /* Calls that are using it, and may let go of the pool's lock meanwhile. */
    unsigned users;
    unsigned times_held_back;
    uint64_t lent_bytes;
    struct mp_link link;
    struct mp_lane *next_in_bucket;

    struct mp_timeline timeline;
    /* The latest serial that anything has been made to wait for. */
    uint64_t awaited;
    /* Pending spans: of closed fences in order of serial, and of the open fence. */
    struct mp_link closed_spans;
    struct mp_link open_spans;
    uint64_t pending_bytes;
    uint64_t open_bytes;
    unsigned open_frees;
    /* The pending spans that wait for no other lane. This stream may take them back at once. */
    struct mp_bins own_pending;

    /* Only in a capturing stream's lane, whose open fence passes when the graph is gone. */
    struct mp_capture *capture;
    struct mp_event *last_free;
};

struct mp_fence {
    struct mp_lane *lane;
    uint64_t serial;
};

#define MP_NO_FENCE ((struct mp_fence){NULL, 0})

static inline bool mp_fence_has_passed(struct mp_fence fence)
{
    return !fence.lane || fence.serial <= fence.lane->timeline.passed;
}

static inline struct mp_fence mp_open_fence(struct mp_lane *lane)
{
    return (struct mp_fence){lane, lane->timeline.open};
}

/* Notes that something waits for the fence, which keeps its lane and gets it recorded. */
static inline void mp_fence_await(struct mp_fence fence)
{
    fence.lane->awaited = mp_max(fence.lane->awaited, fence.serial);
    if (fence.serial == fence.lane->timeline.open)
        atomic_store_explicit(&fence.lane->fence_is_due, true, memory_order_relaxed);
}

/* Whether work on the lane's stream is ordered after the lane's own fences. */
static inline bool mp_lane_is_ordered(const struct mp_lane *lane)
{
    return mp_stream_is_ordered(&lane->key);
}

/* Everything but the quick path locks a lane this way, and so finds its books up to date. */
static inline void mp_lane_lock(struct mp_lane *lane)
{
    mp_lock(&lane->lock);
    mp_heap_flush(&lane->heap);
}

static inline void mp_lane_unlock(struct mp_lane *lane)
{
    mp_unlock(&lane->lock);
}

/* The lane is locked. */
MP_INLINE uint64_t mp_lane_allowance(const struct mp_lane *lane)
{
    uint64_t tolerance = atomic_load_explicit(&lane->tolerance, memory_order_relaxed);
    return mp_max(MP_LEAST_ALLOWANCE, lane->heap.live_bytes / MP_LEAST_TOLERANCE * tolerance);
}

/* Nobody can fence a stream once it has gone quiet, so this bounds what it can strand. */
MP_INLINE bool mp_lane_free_must_fence(const struct mp_lane *lane)
{
    return lane->eager_fences || atomic_load_explicit(&lane->fence_is_due, memory_order_relaxed) ||
           lane->heap.unfenced_bytes > mp_lane_allowance(lane);
}

/*
 * An event costs more than a free, so blocks that leave their lane share one. A batch grows with
 * the lane's tolerance, so that threads which queue for the pool's lock need it less.
 */
#define MP_LEAST_BATCH_FREES 32U

static inline bool mp_batch_is_full(const struct mp_lane *lane, uint64_t frees, uint64_t bytes)
{
    uint64_t tolerance = atomic_load_explicit(&lane->tolerance, memory_order_relaxed);
    return frees >= MP_LEAST_BATCH_FREES / MP_LEAST_TOLERANCE * tolerance ||
           bytes >= MP_LEAST_ALLOWANCE / MP_LEAST_TOLERANCE * tolerance;
}

/* A cache from stream id to lane, read without a lock. Ids count up, so they spread evenly. */
#define MP_QUICK_SETS 1024U
extern _Atomic(struct mp_lane *) mp_quick_lanes[MP_QUICK_SETS][2];

MP_INLINE bool mp_lane_has_id(const struct mp_lane *lane, uint64_t id)
{
    return lane && atomic_load_explicit(&lane->id, memory_order_relaxed) == id;
}

/* The answer may be stale until it is checked again under the lane's lock. */
MP_INLINE struct mp_lane *mp_quick_lane(uint64_t id)
{
    _Atomic(struct mp_lane *) *set = mp_quick_lanes[id % MP_QUICK_SETS];
    struct mp_lane *lane = atomic_load_explicit(&set[0], memory_order_acquire);
    if (MP_LIKELY(mp_lane_has_id(lane, id)))
        return lane;
    lane = atomic_load_explicit(&set[1], memory_order_acquire);
    return mp_lane_has_id(lane, id) ? lane : NULL;
}

/* The lanes of a pool. */
#define MP_LANE_BUCKETS 256U

struct mp_lanes {
    struct mp_pool *pool;
    struct mp_link in_use;
    struct mp_link spare;
    size_t count;
    struct mp_lane *buckets[MP_LANE_BUCKETS];
};

static inline struct mp_lane *mp_lane_of(struct mp_link *link)
{
    return MP_CONTAINER(link, struct mp_lane, link);
}

void mp_lanes_init(struct mp_lanes *lanes, struct mp_pool *pool);
struct mp_lane *mp_lanes_find(const struct mp_lanes *lanes, const struct mp_stream_key *key);

/* NULL if host memory has run out. */
struct mp_lane *mp_lanes_add(struct mp_lanes *lanes, const struct mp_stream_key *key);

/* Passes all its fences and empties its heap. No span may still be lent to it or pending on it. */
void mp_lanes_retire(struct mp_lanes *lanes, struct mp_lane *lane);

/* Lets the quick path find an identified stream's lane. */
void mp_lane_publish(struct mp_lane *lane);

/* These raise and lower its tolerance. */
void mp_lane_note_queueing(struct mp_lane *lane);
void mp_lane_note_fence(struct mp_lane *lane);

/* Starts the next fence, and returns the serial of the one that was open. */
uint64_t mp_lane_close_fence(struct mp_lane *lane);

#endif
