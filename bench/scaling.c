/*
 * Churns a given number of live blocks on one stream, for scaling.sh, which counts the
 * instructions in measured_churn. Prints the calls made there and the host bytes a live block.
 */
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>

#include "device.h"
#include "workload.h"

enum {
    SMALLEST_BYTES = 256,
    /* A million blocks of up to this size take about 4 GiB. */
    LARGEST_BYTES = 16 << 10,
    MOST_BLOCKS = 10000000,
    /* A fresh heap has no holes. Replacing each block twice, on average, gives it its share. */
    WARM_UP_TURNS = 2,
    MEASURED_STEPS = 200000
};

static void require(const char *cause)
{
    if (!cause)
        return;
    fprintf(stderr, "millpond-scaling: %s\n", cause);
    exit(EXIT_FAILURE);
}

static void require_ok(millpond_status status)
{
    require(status == MILLPOND_OK ? NULL : millpond_last_error());
}

/* All that the process has from the C allocator, with the allocator's own overhead. */
static double host_bytes(void)
{
#if __GLIBC_PREREQ(2, 33)
    struct mallinfo2 usage = mallinfo2();
#else
    struct mallinfo usage = mallinfo();
#endif
    return (double)usage.uordblks + (double)usage.hblkhd;
}

static void churn(void **blocks, const struct step *steps, size_t count, CUstream stream)
{
    for (size_t i = 0; i < count; i++) {
        require_ok(millpond_free(blocks[steps[i].slot], stream));
        require_ok(millpond_malloc(&blocks[steps[i].slot], steps[i].bytes, stream));
    }
}

/* Callgrind finds this by name, so it is neither static nor inlined. */
__attribute__((noinline)) void measured_churn(void **blocks, const struct step *steps,
                                              CUstream stream)
{
    churn(blocks, steps, MEASURED_STEPS, stream);
}

/* The pool's first call sets up what does not grow with the blocks, so it is made here. */
static CUstream open_stream(void)
{
    char name[128];
    CUstream stream = NULL;
    void *block = NULL;
    require(device_open(name, sizeof name));
    require(device_cause(mp_cuda.stream_create(&stream, CU_STREAM_NON_BLOCKING)));
    require_ok(millpond_malloc(&block, 1, stream));
    require_ok(millpond_free(block, stream));
    return stream;
}

int main(int argc, char **argv)
{
    char *end = NULL;
    size_t live = argc == 2 ? strtoul(argv[1], &end, 10) : 0;
    if (live < 1 || live > MOST_BLOCKS || *end) {
        fprintf(stderr, "Usage: millpond-scaling LIVE_BLOCKS, from 1 to %d\n", MOST_BLOCKS);
        return EXIT_FAILURE;
    }
    struct workload workload = {1, (uint32_t)live, SMALLEST_BYTES, LARGEST_BYTES};
    size_t warm_up_steps = WARM_UP_TURNS * live;
    struct step *steps = workload_draw(&workload, 1, live + warm_up_steps + MEASURED_STEPS);
    void **blocks = calloc(live, sizeof *blocks);
    require(steps && blocks ? NULL : "out of host memory");
    CUstream stream = open_stream();

    double bytes_before = host_bytes();
    for (size_t i = 0; i < live; i++)
        require_ok(millpond_malloc(&blocks[i], steps[i].bytes, stream));
    churn(blocks, steps + live, warm_up_steps, stream);
    measured_churn(blocks, steps + live + warm_up_steps, stream);
    printf("%d %.1f\n", 2 * MEASURED_STEPS, (host_bytes() - bytes_before) / (double)live);

    free(blocks);
    free(steps);
    return EXIT_SUCCESS;
}
