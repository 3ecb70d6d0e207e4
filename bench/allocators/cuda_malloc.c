/* cudaMalloc and cudaFree: no pool at all. */
#include "allocator.h"
#include "runtime.h"

static const char *open_runtime(void)
{
    return cause(cudaSetDevice(0));
}

static const char *allocate(void **block, size_t bytes, cudaStream_t stream)
{
    (void)stream;
    return cause(cudaMalloc(block, bytes));
}

static const char *release(void *block, size_t bytes, cudaStream_t stream)
{
    (void)bytes;
    (void)stream;
    return cause(cudaFree(block));
}

static const char *close_runtime(void)
{
    return NULL;
}

const struct allocator bench_allocator = {open_runtime,  allocate, release,
                                          close_runtime, NULL,     NULL};
