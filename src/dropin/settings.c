#include "dropin/settings.h"

#include "dropin/real.h"
#include "host/pools.h"
#include "os/os.h"
#include "os/size.h"
#include "pool/variables.h"

#include <stdlib.h>

struct mp_settings mp_settings;

static atomic_bool is_on;

bool mp_dropin_is_on(void)
{
    return atomic_load_explicit(&is_on, memory_order_acquire);
}

/* CUDA does not survive a fork, and our locks may belong to threads that are gone. */
static void after_fork_in_child(void)
{
    atomic_store(&is_on, false);
}

/* NOLINTBEGIN(concurrency-mt-unsafe) */
static bool is_set(const char *variable)
{
    const char *value = getenv(variable);
    return value && *value == '1';
}

static void read_settings(void)
{
    static struct mp_run_counters own_counters;
    const char *limit = getenv(MP_RUN_LIMIT);
    const char *path = getenv(MP_RUN_COUNTERS);
    mp_settings.no_wait = is_set(MP_RUN_NO_WAIT);
    mp_settings.fast_copy = is_set(MP_RUN_FAST_COPY);
    /* The command has refused bad values. One that the program set later keeps its default. */
    millpond_options host_options;
    mp_host_variables_read(&host_options);
    mp_host_configure(&host_options);
    if (!limit || !mp_size_parse(limit, &mp_settings.limit_bytes))
        mp_settings.limit_bytes = UINT64_MAX;
    mp_settings.counters = path ? mp_os_map_own_file(path, sizeof own_counters) : NULL;
    if (!mp_settings.counters)
        mp_settings.counters = &own_counters;
}
/* NOLINTEND(concurrency-mt-unsafe) */

CUresult cuInit(unsigned flags)
{
    static atomic_bool has_begun;
    CUresult result = MP_REAL(cuInit, flags);
    /* A thread that overtakes this one has its calls passed through for the moment. */
    if (result != CUDA_SUCCESS || atomic_exchange(&has_begun, true))
        return result;
    read_settings();
    atomic_fetch_add(&mp_settings.counters->processes, 1);
    if (mp_os_on_fork(after_fork_in_child) && mp_driver_open(MP_DRIVER_LINK) == MILLPOND_OK)
        atomic_store(&is_on, true);
    return result;
}
