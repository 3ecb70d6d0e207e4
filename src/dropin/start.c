/* The program's cuInit, which sets the drop-in to work. */
#include "dropin/checked.h"
#include "dropin/real.h"
#include "dropin/recorder.h"
#include "dropin/settings.h"
#include "os/lock.h"
#include "os/os.h"
#include "record/sink.h"

#define MOST_NAPS 5000
#define NAP_NANOSECONDS 1000000

/* CUDA does not survive a fork, and our locks may belong to threads that are gone. */
static void after_fork_in_child(void)
{
    mp_dropin_set_on(false);
}

static CUresult start(unsigned flags)
{
    static bool has_settings;
    static bool has_started;
    if (!has_settings) {
        mp_settings_read();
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
        mp_dropin_set_on(true);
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
