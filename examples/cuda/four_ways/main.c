/*
 * One program that is built four ways: with the static runtime, the shared runtime, the per-thread
 * default stream, and the driver API alone. Each build reaches the driver by another route, and
 * all make the same allocations and print the same line.
 */
#include "gpu.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    ROUNDS = 100,
    DISTINCT_SIZES = 4,
    ALLOCATIONS_PER_ROUND = 3,
    SMALLEST_COUNT = 16 * GPU_THREADS_PER_BLOCK,
};

static uint64_t run_round(unsigned round, uint64_t checksum)
{
    unsigned count = (unsigned)SMALLEST_COUNT << (round % DISTINCT_SIZES);
    size_t bytes = count * sizeof(uint32_t);
    uint32_t *host = gpu_allocate_pinned(bytes);
    void *plain = gpu_allocate(bytes);
    void *pitched = gpu_allocate_pitched(bytes, 2);

    for (unsigned index = 0; index < count; index++)
        host[index] = round * index;
    gpu_copy(plain, host, bytes);
    gpu_add_indices(plain, count);
    gpu_copy(pitched, plain, bytes);
    gpu_copy(host, pitched, bytes);
    for (unsigned index = 0; index < count; index++)
        checksum = checksum * 31 + host[index];

    gpu_free(pitched);
    gpu_free(plain);
    gpu_free_pinned(host);
    return checksum;
}

int main(void)
{
    gpu_start();
    uint64_t checksum = 0;
    for (unsigned round = 0; round < ROUNDS; round++)
        checksum = run_round(round, checksum);
    printf("checksum=%016" PRIx64 " allocations=%d\n", checksum, ROUNDS * ALLOCATIONS_PER_ROUND);
    return 0;
}
