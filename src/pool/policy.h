/* When a pool grows, when it moves idle pages instead, and in what sizes. Arithmetic only. */
#ifndef MILLPOND_POOL_POLICY_H
#define MILLPOND_POOL_POLICY_H

#include "os/size.h"

#define MP_SMALL_PAGE (2 * MP_MIB)
#define MP_LARGE_PAGE (16 * MP_MIB)

#define MP_MISSES_REMEMBERED 1024U

struct mp_sighting {
    uint32_t signature;
    uint32_t allocations;
};

/* All zero is a pool without a past. */
struct mp_policy {
    /* The most that has been live at once since the last trim, as far as misses have seen. */
    uint64_t peak_bytes;
    /* Who borrowed last, and how many more times it must do so to count as alone. */
    const void *borrower;
    unsigned company;
    /* The misses that called for moves, and how long they have all been familiar. */
    struct mp_sighting seen[MP_MISSES_REMEMBERED];
    unsigned repeats;
};

/* A request that no idle span can serve, and the pool as it finds it. */
struct mp_miss {
    uint64_t size;
    /* The limit, or the size of the device. */
    uint64_t capacity_bytes;
    uint64_t held_bytes;
    uint64_t alias_bytes;
    uint64_t live_bytes;
    uint64_t big_block_count;
    /* So far. Only differences mean anything. */
    uint64_t allocations;
    /* With this request. */
    uint64_t peak_bytes;
};

/*
 * A stream that is alone keeps what it has fenced in its own heap. That makes one best-fit heap
 * of the pool, which is tighter, and which lays out a repeating workload the same way each round.
 */
static inline bool mp_policy_has_company(const struct mp_policy *policy)
{
    return policy->company > 0;
}

void mp_policy_note_loan(struct mp_policy *policy, const void *borrower);

/* The most that the workload so far can make the pool hold. Beyond it lies a reserve. */
uint64_t mp_policy_working_bytes(const struct mp_policy *policy);

/* How much a lane with `live_bytes` borrows for a block of `size`. */
uint64_t mp_policy_loan_size(uint64_t size, uint64_t live_bytes);

uint64_t mp_policy_slab_size(uint64_t size, uint64_t held_bytes);
uint64_t mp_policy_page_size(const struct mp_miss *miss);

/* How many bytes of aliases are worth keeping for pages to come back to. */
uint64_t mp_policy_alias_bytes(uint64_t held_bytes);

/* How far to grow for a miss that lacks so many bytes of pages, before idle ones are moved. */
uint64_t mp_policy_growth(const struct mp_policy *policy, const struct mp_miss *miss,
                          uint64_t lacking_bytes);

/* Learns from a miss that was served. */
void mp_policy_note(struct mp_policy *policy, const struct mp_miss *miss, bool moved_pages);

#endif
