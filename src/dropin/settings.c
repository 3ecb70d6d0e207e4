#include "dropin/settings.h"

#include "dropin/checked.h"
#include "dropin/real.h"
#include "dropin/recorder.h"
#include "host/pools.h"
#include "os/lock.h"
#include "os/os.h"
#include "pool/variables.h"
#include "record/sink.h"

#include <stdlib.h>

#define MOST_NAPS 5000
#define NAP_NANOSECONDS 1000000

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

static uint64_t number_or(const char *variable, uint64_t otherwise)
{
    const char *value = getenv(variable);
    return value && *value ? strtoull(value, NULL, 10) : otherwise;
}

static void read_settings(void)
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

static CUresult start(unsigned flags)
{
    static bool has_settings;
    static bool has_started;
    if (!has_settings) {
        read_settings();
        mp_recorder_prepare();
        has_settings = true;
    }
    CUresult result = MP_REAL(cuInit, flags);
    if (result != CUDA_SUCCESS || has_started)
        return result;
    has_started = true;
    atomic_fetch_add(&mp_settings.counters->processes, 1);
    if (mp_os_on_fork(after_fork_in_child) && mp_driver_open(MP_DRIVER_LINK) == MILLPOND_OK) {
        if (mp_settings.checks)
            mp_dropin_start_checking();
        atomic_store(&is_on, true);
        mp_recorder_start();
    }
    return result;
}

/*
 * A thread that overtakes the first has its calls passed through for the moment. A recording would
 * miss them, so there it waits; not for ever, since it may hold a lock that the first one needs.
 */
static bool take_turn(struct mp_lock *starting)
{
    for (int naps = 0; !mp_lock_try(starting); naps++) {
        if (!mp_recording_name())
            return false;
        if (naps == MOST_NAPS) {
            mp_record_note(MP_NOTE_GAP, "A thread's first calls came before recording had begun.");
            return false;
        }
        mp_os_sleep(NAP_NANOSECONDS);
    }
    return true;
}

CUresult cuInit(unsigned flags)
{
    static struct mp_lock starting;
    /* The start itself calls this again, through the tracer. */
    static _Thread_local bool is_starting;
    if (is_starting || !take_turn(&starting))
        return MP_REAL(cuInit, flags);
    is_starting = true;
    CUresult result = start(flags);
    is_starting = false;
    mp_unlock(&starting);
    return result;
}
