#include "pool/policy.h"

#include "heap/bins.h"
#include <stdlib.h>
static uint64_t T(const char *n, uint64_t d)
{
    const char *v = getenv(n);
    return v ? strtoull(v, 0, 0) : d;
}

/* Growth is free of moves while the pool holds at most its peak, 3% of that and this. */
#define FIXED_SLACK (32 * MP_MIB)

/* A miss seen this often is a workload going round, which growth will settle and moves will not. */
#define REPEATS_TO_SETTLE T("REP", 3)

#define LARGEST_SPARE_LOAN (2 * MP_MIB)
#define LARGEST_SHARED_SLAB (64 * MP_MIB)

static uint64_t clamp(uint64_t value, uint64_t least, uint64_t most)
{
    return mp_max(least, mp_min(value, most));
}

uint64_t mp_policy_loan_size(uint64_t size, uint64_t live_bytes)
{
    uint64_t least = clamp(live_bytes / 16, MP_LARGE_RANGE, LARGEST_SPARE_LOAN);
    return mp_max(size, mp_round_down(least, MP_LARGE_RANGE));
}

uint64_t mp_policy_slab_size(uint64_t size, uint64_t held_bytes)
{
    uint64_t least = mp_min(held_bytes / 8, LARGEST_SHARED_SLAB);
    return mp_round_up(mp_max(size, least), MP_SMALLEST_PAGE);
}

uint64_t mp_policy_page_size(const struct mp_policy *policy, const struct mp_miss *miss)
{
    (void)miss;
    uint64_t size = clamp(policy->peak_bytes / 4, MP_SMALLEST_PAGE, T("PAGE", 16) * MP_MIB);
    return (uint64_t)1 << mp_highest_bit(size);
}

/* In a workload of fixed shape, the same size is asked for with the same bytes live each round. */
static bool keeps_recurring(struct mp_policy *policy, const struct mp_miss *miss)
{
    uint64_t hash = (miss->size * 0x9E3779B97F4A7C15U + miss->live_bytes) * 0xD6E8FEB86659FD93U;
    uint64_t slot = (hash >> 56) % MP_MISSES_REMEMBERED;
    uint32_t signature = (uint32_t)(hash >> 24);
    if (policy->misses[slot].signature != signature)
        policy->misses[slot].count = 0;
    policy->misses[slot].signature = signature;
    return ++policy->misses[slot].count >= REPEATS_TO_SETTLE;
}

uint64_t mp_policy_growth(struct mp_policy *policy, const struct mp_miss *miss)
{
    uint64_t peak = policy->peak_bytes;
    uint64_t slack = mp_excess(peak + peak / 100 * 3 + FIXED_SLACK, miss->held_bytes);
    uint64_t needed = mp_round_up(miss->lacking_bytes, MP_SMALLEST_PAGE);
    if (needed <= slack)
        return slack;
    /* Only the small pages of the pool's youth could serve so small a request. */
    if (miss->size <= mp_policy_page_size(policy, miss))
        return needed;
    if (keeps_recurring(policy, miss) && miss->held_bytes + needed <= peak + peak / 2 + FIXED_SLACK)
        return needed;
    return slack;
}
