#include "roster.h"

#include <dlfcn.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "trial.h"

const struct entrant entrants[ENTRANT_COUNT] = {
    [ENTRANT_NONE] = {"none", "No allocator"},
    [ENTRANT_CUDA_MALLOC] = {"cuda_malloc", "cudaMalloc"},
    [ENTRANT_CUDA_ASYNC] = {"cuda_async", "cudaMallocAsync"},
    [ENTRANT_CUB] = {"cub", "CUB"},
    [ENTRANT_RMM_POOL] = {"rmm_pool", "RMM pool"},
    [ENTRANT_RMM_ARENA] = {"rmm_arena", "RMM arena"},
    [ENTRANT_PYTORCH] = {"pytorch", "PyTorch"},
    [ENTRANT_MILLPOND] = {"millpond", "Millpond"},
};

/* Threads, live blocks in each, smallest and largest size. */
static const struct workload pair = {1, 1, 150 << 10, 150 << 10};
static const struct workload churn = {1, 800, 256, 16 << 20};
static const struct workload threads = {MOST_THREADS, 100, 256, 16 << 20};
static const struct workload handoff = {2, 0, 256, 16 << 20};

const struct benchmark benchmarks[BENCHMARK_COUNT] = {
    {"pair", &pair, run_idle},
    {"churn", &churn, run_idle},
    {"threads", &threads, run_idle},
    {"handoff", &handoff, run_handoff},
    {"handback", &handoff, run_handback},
    {"tail", &churn, run_for_tail},
    {"pair+kernel", &pair, run_with_kernel},
    {"churn+kernel", &churn, run_with_kernel},
    {"threads+kernel", &threads, run_with_kernel},
};

static CUdeviceptr only_block;

static const char *open_none(void)
{
    return device_cause(mp_cuda.mem_alloc(&only_block, sizeof(uint32_t)));
}

static const char *allocate_none(void **block, size_t bytes, CUstream stream)
{
    (void)bytes;
    (void)stream;
    *block = (void *)(uintptr_t)only_block;
    return NULL;
}

static const char *release_none(void *block, size_t bytes, CUstream stream)
{
    (void)block;
    (void)bytes;
    (void)stream;
    return NULL;
}

static const char *close_none(void)
{
    return device_cause(mp_cuda.mem_free(only_block));
}

static const struct allocator none = {open_none,  allocate_none, release_none,
                                      close_none, NULL,          NULL};

const struct allocator *roster_load(enum entrant_id id, const char **cause)
{
    *cause = NULL;
    if (id == ENTRANT_NONE)
        return &none;
    char program[PATH_MAX];
    if (!realpath("/proc/self/exe", program)) {
        *cause = "cannot find this program's folder";
        return NULL;
    }
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s/%s.so", dirname(program), entrants[id].name);
    if (access(path, F_OK) != 0)
        return NULL;
    void *module = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    const struct allocator *allocator = module ? dlsym(module, "bench_allocator") : NULL;
    if (!allocator)
        *cause = dlerror();
    return allocator;
}
