/*
 * What stands between some memory and its reuse, where one fence does not say it all: the owners
 * of a retained block, and the fences of those that have freed it. One allocation, for free().
 */
#ifndef MILLPOND_POOL_CLAIMS_H
#define MILLPOND_POOL_CLAIMS_H

#include "pool/lane.h"

struct mp_claims {
    uint64_t owners;
    size_t count;
    size_t capacity;
    /* At most one for each lane. */
    struct mp_fence fences[];
};

/* Makes room for the three fences that a free can add. NULL claims become those of one owner. False
 * changes nothing. */
bool mp_claims_prepare(struct mp_claims **claims);

/* Adds a fence, unless it has passed. There must be room. */
void mp_claims_add(struct mp_claims *claims, struct mp_fence fence);

/* Removes and returns a fence that has not passed, or MP_NO_FENCE. Accepts NULL. */
struct mp_fence mp_claims_take(struct mp_claims *claims);

/* Removes the fence on this one's lane, and returns the later of the two. Accepts NULL. */
struct mp_fence mp_claims_fold(struct mp_claims *claims, struct mp_fence fence);

/* Frees claims that have no fence left to wait for. */
void mp_claims_tidy(struct mp_claims **claims);

#endif
