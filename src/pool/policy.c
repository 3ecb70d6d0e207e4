#include "pool/policy.h"

#include "heap/bins.h"

/* A pool grows rather than moves pages while it holds at most its peak and these two. */
#define SLACK_PERCENT 3
#define SLACK_BYTES (32 * MP_MIB)

/*
 * Familiar misses in a row are a workload going round, which growth will settle and moves will
 * not. The equal layers of one pass through a model repeat too, within a few dozen allocations
 * and not for long, so a repeat after a longer round counts for more.
 */
#define REPEATS_TO_SETTLE 48
#define LONG_ROUND_ALLOCATIONS 64
#define LONG_ROUND_WEIGHT 24
#define SETTLING_SLACK_PERCENT 50

/* The first blocks of a program are its smaller ones, and say little about the average to come. */
#define EXPECTED_GROWTH (384 * MP_MIB)

/* Under a tight limit, a wasted page is a failure and not just a cost. */
#define FEWEST_PAGES 256

#define ALIASES_PER_PAGE 4
#define LOANS_TO_BE_ALONE 256
#define LARGEST_SPARE_LOAN (2 * MP_MIB)
#define LARGEST_SHARED_SLAB (64 * MP_MIB)

static uint64_t clamp(uint64_t value, uint64_t least, uint64_t most)
{
    return mp_max(least, mp_min(value, most));
}

void mp_policy_note_loan(struct mp_policy *policy, const void *borrower)
{
    if (policy->borrower && policy->borrower != borrower)
        policy->company = LOANS_TO_BE_ALONE;
    else if (policy->company > 0)
        policy->company--;
    policy->borrower = borrower;
}

static uint64_t with_slack(uint64_t peak_bytes, uint64_t percent)
{
    return peak_bytes + peak_bytes / 100 * percent + SLACK_BYTES;
}

uint64_t mp_policy_working_bytes(const struct mp_policy *policy)
{
    return with_slack(policy->peak_bytes, SETTLING_SLACK_PERCENT);
}

uint64_t mp_policy_loan_size(uint64_t size, uint64_t live_bytes)
{
    uint64_t least = clamp(live_bytes / 16, MP_LARGE_RANGE, LARGEST_SPARE_LOAN);
    return mp_max(size, mp_round_down(least, MP_LARGE_RANGE));
}

uint64_t mp_policy_slab_size(uint64_t size, uint64_t held_bytes)
{
    uint64_t least = mp_min(held_bytes / 8, LARGEST_SHARED_SLAB);
    return mp_round_up(mp_max(size, least), MP_SMALL_PAGE);
}

/*
 * To create or to move a page costs the same whatever its size, so large pages are faster. But
 * each hole between live blocks wastes about a page, and the holes are as many as the blocks allow.
 * So a page is no more than one and a half average blocks.
 */
uint64_t mp_policy_page_size(const struct mp_miss *miss)
{
    if (miss->held_bytes + miss->size <= MP_LARGE_PAGE)
        return MP_SMALL_PAGE;
    uint64_t average = (miss->peak_bytes + EXPECTED_GROWTH) / (miss->big_block_count + 1);
    uint64_t size = clamp(average + average / 2, MP_LARGE_PAGE / 2, MP_LARGE_PAGE);
    size = clamp(miss->capacity_bytes / FEWEST_PAGES, MP_SMALL_PAGE, size);
    return (uint64_t)1 << mp_highest_bit(size);
}

uint64_t mp_policy_alias_bytes(uint64_t held_bytes)
{
    return ALIASES_PER_PAGE * held_bytes;
}

static uint64_t room_within(const struct mp_miss *miss, uint64_t percent)
{
    return mp_excess(with_slack(miss->peak_bytes, percent), miss->held_bytes);
}

/* Only a stream that is alone lays each round out alike, so only there does growth end moves. */
static bool is_settling(const struct mp_policy *policy, const struct mp_miss *miss)
{
    return policy->repeats >= REPEATS_TO_SETTLE && miss->peak_bytes == policy->peak_bytes &&
           !mp_policy_has_company(policy);
}

uint64_t mp_policy_growth(const struct mp_policy *policy, const struct mp_miss *miss,
                          uint64_t lacking_bytes)
{
    /* The GPU is so far behind that aliases cannot be unmapped, and each move would add one. */
    if (miss->alias_bytes > mp_policy_alias_bytes(miss->held_bytes))
        return mp_round_up(lacking_bytes, MP_LARGE_PAGE);
    if (is_settling(policy, miss) && lacking_bytes <= room_within(miss, SETTLING_SLACK_PERCENT))
        return room_within(miss, SETTLING_SLACK_PERCENT);
    return room_within(miss, SLACK_PERCENT);
}

/* In a workload of fixed shape, each round asks for the same size with the same bytes live. */
static unsigned weigh_repeat(struct mp_policy *policy, const struct mp_miss *miss)
{
    uint64_t hash = (miss->size * 0x9E3779B97F4A7C15U + miss->live_bytes) * 0xD6E8FEB86659FD93U;
    struct mp_sighting *slot = &policy->seen[(hash >> 48) % MP_MISSES_REMEMBERED];
    struct mp_sighting before = *slot;
    *slot = (struct mp_sighting){(uint32_t)(hash >> 16), (uint32_t)miss->allocations};
    if (before.signature != slot->signature)
        return 0;
    return slot->allocations - before.allocations >= LONG_ROUND_ALLOCATIONS ? LONG_ROUND_WEIGHT : 1;
}

void mp_policy_note(struct mp_policy *policy, const struct mp_miss *miss, bool moved_pages)
{
    if (miss->peak_bytes > policy->peak_bytes)
        policy->repeats = 0;
    policy->peak_bytes = miss->peak_bytes;
    if (!moved_pages || policy->repeats >= REPEATS_TO_SETTLE)
        return;
    unsigned weight = weigh_repeat(policy, miss);
    policy->repeats = weight ? policy->repeats + weight : 0;
}
