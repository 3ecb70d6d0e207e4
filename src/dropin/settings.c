#include "dropin/settings.h"

#include "host/limit.h"
#include "os/os.h"
#include "pool/variables.h"

#include <stdlib.h>

struct mp_settings mp_settings;

static atomic_bool is_on;

bool mp_dropin_is_on(void)
{
    return atomic_load_explicit(&is_on, memory_order_acquire);
}

void mp_dropin_set_on(bool on)
{
    atomic_store(&is_on, on);
}

/* NOLINTBEGIN(concurrency-mt-unsafe) */
static bool is_set(const char *variable)
{
    const char *value = getenv(variable);
    return value && *value == '1';
}

static uint64_t number_or(const char *variable, uint64_t otherwise)
{
    const char *value = getenv(variable);
    return value && *value ? strtoull(value, NULL, 10) : otherwise;
}

void mp_settings_read(void)
{
    static struct mp_run_counters own_counters;
    const char *path = getenv(MP_RUN_COUNTERS);
    mp_settings.no_wait = is_set(MP_RUN_NO_WAIT);
    mp_settings.fast_copy = is_set(MP_RUN_FAST_COPY);
    /* The command has refused bad values. One that the program set later keeps its default. */
    millpond_options host_options;
    mp_host_variables_read(&host_options);
    mp_host_configure(&host_options);
    mp_settings.only_observes = is_set(MP_RUN_OBSERVE);
    mp_settings.checks = is_set(MP_RUN_CHECK);
    mp_settings.limit_bytes = number_or(MP_RUN_LIMIT, UINT64_MAX);
    mp_settings.run = number_or(MP_RUN_ID, 0);
    mp_settings.record_until = number_or(MP_RUN_UNTIL, UINT64_MAX);
    mp_settings.counters = path ? mp_os_map_own_file(path, sizeof own_counters) : NULL;
    if (!mp_settings.counters)
        mp_settings.counters = &own_counters;
}
/* NOLINTEND(concurrency-mt-unsafe) */
