/* Which fences a span waits for after it is merged or gathered. These need no driver. */
#include "pool/spans.h"

#include "support/suite.h"

#define START MP_GIB

static struct mp_spans spans;
static struct mp_lanes lanes;

/* Its fences up to 4 are closed, and none has passed. */
static struct mp_lane *lane_new(void)
{
    if (lanes.count == 0)
        mp_lanes_init(&lanes, NULL);
    struct mp_stream_key key = {.kind = MP_STREAM_IDENTIFIED, .id = lanes.count + 1};
    struct mp_lane *lane = mp_lanes_add(&lanes, &key);
    expect(lane, "no host memory");
    while (mp_lane_close_fence(lane) < 4)
        continue;
    return lane;
}

/* The `index`th MiB of a reservation. */
static struct mp_span *loose_span(uint64_t index)
{
    expect(mp_spans_prepare(&spans, 3), "no host memory");
    if (!spans.by_address)
        mp_span_vacate(&spans, mp_spans_add(&spans, START, MP_GIB));
    uint64_t address = START + index * MP_MIB;
    return mp_span_loosen_part(&spans, mp_spans_at(&spans, address), address, MP_MIB);
}

static struct mp_span *claimed_span(uint64_t index, struct mp_fence claim)
{
    struct mp_span *span = loose_span(index);
    expect(mp_claims_prepare(&span->claims), "no host memory");
    mp_claims_add(span->claims, claim);
    return span;
}

static struct mp_span *settle_on(struct mp_span *span, struct mp_lane *lane, uint64_t serial)
{
    return mp_span_settle(&spans, span, (struct mp_fence){lane, serial});
}

TEST_ALONE(spans_merge_only_under_one_fence)
{
    struct mp_lane *lane = lane_new();
    settle_on(loose_span(0), lane, 1);
    expect_equal(settle_on(loose_span(1), lane, 1)->range.size, 2 * MP_MIB);
    expect_equal(settle_on(loose_span(2), lane, 2)->range.size, MP_MIB);
    expect_equal(settle_on(loose_span(3), lane_new(), 2)->range.size, MP_MIB);
    expect_equal(mp_spans_at(&spans, START)->range.serial, 1);
}

TEST_ALONE(a_span_with_further_fences_merges_with_nothing)
{
    struct mp_lane *lane = lane_new();
    struct mp_fence claim = {lane_new(), 1};
    settle_on(loose_span(2), lane, 1);
    settle_on(claimed_span(1, claim), lane, 1);
    settle_on(loose_span(0), lane, 1);

    for (uint64_t i = 0; i < 3; i++) {
        const struct mp_span *span = mp_spans_at(&spans, START + i * MP_MIB);
        expect_equal(span->range.size, MP_MIB);
        expect_equal(mp_span_is_safe_for(span, lane), i != 1);
    }
}

TEST_ALONE(gathered_spans_wait_for_the_latest_of_their_fences)
{
    struct mp_lane *lane = lane_new();
    struct mp_span *lowest = settle_on(loose_span(0), lane, 1);
    settle_on(loose_span(2), lane, 2);
    settle_on(loose_span(1), lane, 3);

    const struct mp_span *whole = mp_span_gather(&spans, lowest, lane);
    expect_equal(whole->range.size, 3 * MP_MIB);
    expect_equal(whole->range.serial, 3);
}

TEST_ALONE(of_two_fences_on_one_stream_a_span_waits_for_the_later)
{
    struct mp_lane *lane = lane_new();
    expect_equal(settle_on(claimed_span(0, (struct mp_fence){lane, 2}), lane, 1)->range.serial, 2);
    expect_equal(settle_on(claimed_span(2, (struct mp_fence){lane, 2}), lane, 3)->range.serial, 3);
}
