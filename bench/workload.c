#include "workload.h"

#include <math.h>
#include <stdlib.h>

/* SplitMix64, scaled to [0, 1). */
static double next_fraction(uint64_t *state)
{
    *state += 0x9e3779b97f4a7c15U;
    uint64_t bits = *state;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    bits ^= bits >> 31;
    return (double)(bits >> 11) * 0x1p-53;
}

struct step *workload_draw(const struct workload *workload, uint64_t seed, size_t count)
{
    struct step *steps = malloc(count * sizeof *steps);
    if (!steps)
        return NULL;
    double range = log((double)workload->largest_bytes / workload->smallest_bytes);
    for (size_t i = 0; i < count; i++) {
        steps[i].slot = (uint32_t)(next_fraction(&seed) * workload->live_blocks);
        steps[i].bytes = (uint32_t)(workload->smallest_bytes * exp(next_fraction(&seed) * range));
    }
    return steps;
}
