#include "pool/claims.h"

#include <stdlib.h>

static void remove_at(struct mp_claims *claims, size_t index)
{
    claims->fences[index] = claims->fences[--claims->count];
}

static void remove_passed(struct mp_claims *claims)
{
    for (size_t i = claims->count; i > 0; i--) {
        if (mp_fence_has_passed(claims->fences[i - 1]))
            remove_at(claims, i - 1);
    }
}

bool mp_claims_prepare(struct mp_claims **claims)
{
    struct mp_claims before = {.owners = 1};
    if (*claims) {
        remove_passed(*claims);
        before = **claims;
    }
    if (before.count + 3 <= before.capacity)
        return true;
    before.capacity = 2 * before.count + 3;
    struct mp_claims *grown =
        realloc(*claims, sizeof before + before.capacity * sizeof(struct mp_fence));
    if (!grown)
        return false;
    *grown = before;
    *claims = grown;
    return true;
}

struct mp_fence mp_claims_fold(struct mp_claims *claims, struct mp_fence fence)
{
    for (size_t i = 0; claims && i < claims->count; i++) {
        if (claims->fences[i].lane == fence.lane) {
            fence.serial = mp_max(fence.serial, claims->fences[i].serial);
            remove_at(claims, i);
            break;
        }
    }
    return fence;
}

void mp_claims_add(struct mp_claims *claims, struct mp_fence fence)
{
    if (mp_fence_has_passed(fence))
        return;
    mp_fence_await(fence);
    fence = mp_claims_fold(claims, fence);
    claims->fences[claims->count++] = fence;
}

struct mp_fence mp_claims_take(struct mp_claims *claims)
{
    if (!claims)
        return MP_NO_FENCE;
    remove_passed(claims);
    return claims->count ? claims->fences[--claims->count] : MP_NO_FENCE;
}

void mp_claims_tidy(struct mp_claims **claims)
{
    if (!*claims)
        return;
    remove_passed(*claims);
    if ((*claims)->count == 0) {
        free(*claims);
        *claims = NULL;
    }
}
