/* When a pool grows, when it moves idle pages instead, and in what sizes. Arithmetic only. */
#ifndef MILLPOND_POOL_POLICY_H
#define MILLPOND_POOL_POLICY_H

#include "os/size.h"

#define MP_SMALLEST_PAGE (2 * MP_MIB)
#define MP_LARGEST_PAGE (64 * MP_MIB)

#define MP_MISSES_REMEMBERED 256U

struct mp_policy {
    /* The most that has been live at once since the last trim, as far as misses have seen. */
    uint64_t peak_bytes;
    struct {
        uint32_t signature;
        uint32_t count;
    } misses[MP_MISSES_REMEMBERED];
};

/* A request that no idle span can serve. */
struct mp_miss {
    uint64_t size;
    /* What it lacks, given the span that it extends. */
    uint64_t lacking_bytes;
    /* Of the pool, without the request. */
    uint64_t live_bytes;
    uint64_t held_bytes;
};

/* How much a lane with `live_bytes` borrows for a block of `size`. */
uint64_t mp_policy_loan_size(uint64_t size, uint64_t live_bytes);

uint64_t mp_policy_slab_size(uint64_t size, uint64_t held_bytes);
uint64_t mp_policy_page_size(const struct mp_policy *policy, const struct mp_miss *miss);

/* How far to grow for a miss before idle pages are moved. Ask once for each miss. */
uint64_t mp_policy_growth(struct mp_policy *policy, const struct mp_miss *miss);

#endif
