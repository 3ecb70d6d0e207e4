/* Millpond, through the public calls of the shared library, with its default options. */
#include <millpond.h>

#include "allocator.h"

static const char *cause(millpond_status status)
{
    return status == MILLPOND_OK ? NULL : millpond_last_error();
}

static const char *open_pool(void)
{
    return NULL;
}

static const char *allocate(void **block, size_t bytes, millpond_stream stream)
{
    return cause(millpond_malloc(block, bytes, stream));
}

static const char *release(void *block, size_t bytes, millpond_stream stream)
{
    (void)bytes;
    return cause(millpond_free(block, stream));
}

static const char *close_pool(void)
{
    return cause(millpond_trim(0, 0));
}

static const char *read_counters(struct allocator_counters *counters)
{
    millpond_stats stats = {.size = sizeof stats};
    millpond_status status = millpond_get_stats(0, &stats);
    counters->held_bytes = stats.held_bytes;
    counters->requested_bytes = stats.requested_bytes;
    counters->fences = stats.fences;
    counters->page_moves = stats.page_moves;
    counters->driver_calls = stats.driver_calls;
    return cause(status);
}

const struct allocator bench_allocator = {open_pool,  allocate,      release,
                                          close_pool, read_counters, NULL};
