/* Every other test leans on mp_validate, so it must notice damage to each part of the books. */
#include "host/pools.h"
#include "pool/pool.h"
#include "pool/validate.h"
#include "support/suite.h"

#include <string.h>

/* Validates while `field` has a wrong value, and then puts the right one back. */
#define expect_noticed(field, value, words)                                                        \
    do {                                                                                           \
        __typeof__(field) *damaged = &(field);                                                     \
        __typeof__(field) right = *damaged;                                                        \
        *damaged = (__typeof__(field))(value);                                                     \
        const char *broken = mp_validate();                                                        \
        *damaged = right;                                                                          \
        expect_verdict(#field, broken, words);                                                     \
    } while (0)

#define expect_excess_noticed(field, words) expect_noticed(field, (field) + MP_ALIGNMENT, words)

static void expect_verdict(const char *field, const char *broken, const char *words)
{
    expect(broken && strstr(broken, words), "with %s wrong, expected \"%s\" but got \"%s\"", field,
           words, broken ? broken : "");
    expect_sound();
}

/* One live block with idle memory above it, and a span that is pending on another stream. */
static struct {
    CUstream stream;
    struct block block;
    struct mp_pool *pool;
    struct mp_span *lent;
    struct mp_range *live;
    struct mp_span *pending;
} scene;

static void scene_begin(void)
{
    scene.stream = stream_new();
    CUstream other = stream_new();
    struct block freed = block_new(4 * MP_MIB, other);
    scene.block = block_new(1000, scene.stream);
    block_use_slowly(&freed, other);
    CUstream last = stream_new();
    stream_follow(last, other);
    block_free(freed, last);
    expect_sound();

    scene.pool = mp_current_pool();
    scene.lent = mp_spans_at(&scene.pool->spans, address_of(scene.block.ptr));
    scene.live = mp_heap_find(&scene.lent->lane->heap, address_of(scene.block.ptr));
    scene.pending = mp_spans_at(&scene.pool->spans, address_of(freed.ptr));
    expect_equal(scene.live->above->state, MP_RANGE_IDLE);
    expect_equal(scene.pending->range.state, MP_SPAN_PENDING);
}

static void scene_end(void)
{
    block_free(scene.block, scene.stream);
}

TEST(damage_to_a_run_is_noticed)
{
    scene_begin();
    struct mp_range *live = scene.live;
    expect_noticed(live->above->below, NULL, "a run's links disagree");
    expect_noticed(live->size, 1000, "a range has a bad size");
    expect_noticed(live->state, MP_RANGE_IDLE, "two idle ranges are not merged");
    expect_noticed(live->state, MP_RANGE_EDGE, "a run has two edges");
    expect_noticed(scene.lent->edge->state, MP_RANGE_LIVE, "a lent span has no edge");
    expect_noticed(live->claims, &(struct mp_claims){.owners = 0}, "a live block has no owner");
    expect_excess_noticed(live->serial, "a serial from the future");
    expect_excess_noticed(live->size, "a run has a gap or an overlap");
    expect_excess_noticed(live->above->size, "a run does not fill its span");
    scene_end();
}

TEST(damage_to_a_lane_is_noticed)
{
    scene_begin();
    struct mp_lane *lane = scene.lent->lane;
    expect_excess_noticed(lane->heap.serial, "a lane's serials are wrong");
    expect_excess_noticed(lane->timeline.passed, "a lane's serials are wrong");
    expect_excess_noticed(lane->lent_bytes, "a lane has lost bytes");
    expect_excess_noticed(lane->heap.parked_bytes, "neither in its table nor parked");
    expect_excess_noticed(lane->heap.padding_bytes, "counts differ from their runs");
    expect_excess_noticed(lane->heap.unfenced_bytes, "counts differ from their runs");
    expect_excess_noticed(lane->open_bytes, "a lane's pending bytes are wrong");
    expect_excess_noticed(lane->pending_bytes, "a lane's pending bytes are wrong");
    expect_noticed(scene.pending->lane->awaited, 0, "a closed serial is wrong");
    expect_noticed(scene.pending->lane, lane, "a span is astray");
    scene_end();
}

TEST(damage_to_bins_is_noticed)
{
    scene_begin();
    struct mp_bins *bins = &scene.lent->lane->heap.idle;
    struct mp_range *idle = scene.live->above;
    expect_noticed(bins->rows, 0, "a bitmap disagrees with its bin");
    expect_noticed(bins->first[idle->bin], NULL, "a bitmap disagrees with its bin");
    expect_noticed(idle->previous_in_bin, idle, "a bin's links disagree");
    expect_noticed(idle->bin, 0, "a range is in the wrong bin");
    expect_excess_noticed(bins->bytes, "byte count is wrong");
    expect_excess_noticed(scene.pool->spans.ready.bytes, "byte count is wrong");
    expect_excess_noticed(scene.pool->spans.gaps.bytes, "byte count is wrong");
    expect_excess_noticed(scene.pending->lane->own_pending.bytes, "byte count is wrong");
    scene_end();
}

TEST(damage_to_spans_and_accounts_is_noticed)
{
    scene_begin();
    struct mp_span *span = scene.lent;
    expect_noticed(span->range.state, MP_SPAN_LOOSE, "a span is loose");
    expect_noticed(span->range.state, MP_SPAN_ALIAS, "an unused span has a page");
    expect_noticed(span->claims, &(struct mp_claims){.owners = 1}, "is not pending has claims");
    expect_noticed(span->in_slab, true, "a span lacks a page");
    expect_noticed(span->range.above->below, NULL, "the spans' links disagree");
    expect_excess_noticed(span->node.address, "a span is misplaced in the tree");
    expect_excess_noticed(span->range.size, "spans have a gap or overlap");
    expect_excess_noticed(scene.pool->spans.pending_bytes, "pending bytes do not add up");
    expect_excess_noticed(scene.pool->spans.alias_bytes, "an alias belongs to no page");
    expect_excess_noticed(scene.pool->held_bytes, "held differs from the pages");
    scene_end();
}

TEST(damage_to_the_host_pool_is_noticed)
{
    void *block = NULL;
    expect_ok(millpond_host_malloc(&block, 1000, MILLPOND_HOST_READ_WRITE));
    struct mp_host_pool *pool = mp_host_pools();
    struct mp_host_slab *slab = mp_host_slab_at(pool, (uintptr_t)block);
    struct mp_range *live = mp_heap_find(slab->heap, (uintptr_t)block);

    expect_noticed(live->above->below, NULL, "a host slab's ring is broken");
    expect_noticed(live->state, MP_RANGE_IDLE, "two idle host ranges are neighbours");
    expect_noticed(live->owners, 0, "a host block is pending on nothing");
    expect_noticed(live->fences, 1, "fences differ from the pool's");
    expect_noticed(slab->heap, &pool->heaps[MP_HOST_STAGING], "a host block is not in its table");
    expect_excess_noticed(live->size, "a host slab has a gap");
    expect_excess_noticed(slab->size, "ranges do not fill it");
    expect_excess_noticed(slab->heap->idle.bytes, "byte count is wrong");
    expect_excess_noticed(slab->heap->live_bytes, "the host accounts differ");
    expect_excess_noticed(slab->heap->block_count, "the host accounts differ");
    expect_excess_noticed(pool->held_bytes, "the host accounts differ");
    expect_ok(millpond_host_free(block, NULL));
}
