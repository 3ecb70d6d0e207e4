#include "calls_model.h"

#define ALIGNMENT 512

bool side_owns(const struct side *side, const void *ptr)
{
    for (size_t i = 0; i < HOLDINGS; i++) {
        if (side->holdings[i].block.ptr == ptr)
            return true;
    }
    return false;
}

static bool is_first_owner(const struct side *side, size_t index)
{
    struct block block = side->holdings[index].block;
    for (size_t i = 0; i < index; i++) {
        struct block other = side->holdings[i].block;
        if (other.ptr == block.ptr && other.pattern == block.pattern)
            return false;
        expect(!blocks_overlap(other, block), "two live blocks overlap");
    }
    return true;
}

void side_compare(struct side *side)
{
    millpond_stats model = {0};
    for (size_t i = 0; i < HOLDINGS; i++) {
        struct block block = side->holdings[i].block;
        if (!block.ptr || !is_first_owner(side, i))
            continue;
        expect_equal(address_of(block.ptr) % ALIGNMENT, 0);
        model.live_blocks++;
        model.requested_bytes += block.bytes;
        model.padding_bytes += mp_round_up(block.bytes, ALIGNMENT) - block.bytes;
    }
    millpond_stats actual = stats_of(side->device);
    expect_equal(actual.live_blocks, model.live_blocks);
    expect_equal(actual.requested_bytes, model.requested_bytes);
    expect_equal(actual.padding_bytes, model.padding_bytes);
    if (side->limit_bytes > 0)
        expect_at_most(actual.held_bytes, mp_max(side->limit_bytes, side->held_bytes));
    side->held_bytes = actual.held_bytes;
}
