/* The group that allocates pinned memory: warm with a free, and cold without. */
#include <stdio.h>

#include "groups.h"
#include "os/os.h"
#include "os/size.h"

enum {
    /* A reading of the clock costs about 30 ns, so this many of Millpond's pairs share one. */
    BATCH_PAIRS = 32,
    COLD_BYTES = 256 << 20
};

struct request {
    size_t bytes;
    CUstream stream;
};

static double time_driver_pair(const void *subject)
{
    const struct request *request = subject;
    void *block = NULL;
    uint64_t start = mp_os_nanoseconds();
    require_driver(mp_cuda.host_alloc(&block, request->bytes, 0));
    require_driver(mp_cuda.host_free(block));
    return microseconds_since(start);
}

static double time_millpond_pair(const void *subject)
{
    const struct request *request = subject;
    uint64_t start = mp_os_nanoseconds();
    for (int i = 0; i < BATCH_PAIRS; i++) {
        void *block = NULL;
        require_ok(millpond_host_malloc(&block, request->bytes, MILLPOND_HOST_READ_WRITE));
        require_ok(millpond_host_free(block, request->stream));
    }
    require_driver(mp_cuda.stream_synchronize(request->stream));
    return microseconds_since(start) / BATCH_PAIRS;
}

static double time_driver_cold(const void *subject)
{
    const struct request *request = subject;
    void *block = NULL;
    uint64_t start = mp_os_nanoseconds();
    require_driver(mp_cuda.host_alloc(&block, request->bytes, 0));
    double time = microseconds_since(start);
    require_driver(mp_cuda.host_free(block));
    return time;
}

static double time_millpond_cold(const void *subject)
{
    const struct request *request = subject;
    void *block = NULL;
    require_ok(millpond_trim(MILLPOND_HOST, 0));
    uint64_t start = mp_os_nanoseconds();
    require_ok(millpond_host_malloc(&block, request->bytes, MILLPOND_HOST_READ_WRITE));
    double time = microseconds_since(start);
    require_ok(millpond_host_free(block, request->stream));
    require_driver(mp_cuda.stream_synchronize(request->stream));
    return time;
}

/* What the pool holds afterwards shows whether its speed was bought with memory. */
static void run_row(const struct settings *settings, const char *work, struct request request,
                    const rival rivals[2])
{
    double times[2];
    millpond_stats stats = {.size = sizeof stats};
    require_ok(millpond_trim(MILLPOND_HOST, 0));
    race(settings, &request, rivals, 2, times);
    require_ok(millpond_get_stats(MILLPOND_HOST, &stats));
    printf("%-20s%-10s%12.3f%12.3f%10.2f%12s\n", work, mp_size_format(request.bytes).text, times[0],
           times[1], times[0] / times[1], mp_size_format(stats.held_bytes).text);
}

int run_allocate(const struct settings *settings, CUstream stream)
{
    static const size_t warm_sizes[] = {4 * MP_KIB, 640 * MP_KIB, 16 * MP_MIB};
    static const rival warm[] = {time_driver_pair, time_millpond_pair};
    static const rival cold[] = {time_driver_cold, time_millpond_cold};

    printf("\nPinned allocation: cuMemHostAlloc and cuMemFreeHost against the host pool\n");
    printf("%-20s%-10s%12s%12s%10s%12s\n", "Work", "Size", "driver", "Millpond", "ratio", "held");
    for (size_t i = 0; i < sizeof warm_sizes / sizeof *warm_sizes; i++)
        if (warm_sizes[i] <= settings->largest_bytes)
            run_row(settings, "warm, with a free", (struct request){warm_sizes[i], stream}, warm);
    size_t cold_bytes = mp_min(COLD_BYTES, settings->largest_bytes);
    run_row(settings, "cold, after a trim", (struct request){cold_bytes, stream}, cold);
    return 0;
}
