#include "dropin/recorder.h"

#include "dropin/neighbours.h"
#include "dropin/settings.h"
#include "dropin/tracer.h"
#include "os/lock.h"
#include "os/os.h"
#include "os/process.h"
#include "record/watch.h"

#include <stdio.h>
#include <stdlib.h>

/* So much of the kernels and waits is lost at a kill, and a neighbour is noticed this late. */
#define ROUND_NANOSECONDS 100000000U
/* A round may be stuck in the driver, which must not hold up the exit. */
#define MOST_NAPS_AT_EXIT 1000
#define NAP_NANOSECONDS 1000000

/* Whoever ends the recording takes it for good. */
static struct mp_lock on_round;

MILLPOND_API const struct mp_sink *millpond_dropin_sink_1(void);

const struct mp_sink *millpond_dropin_sink_1(void)
{
    return atomic_load(&mp_sink);
}

static void make_rounds(void *unused)
{
    (void)unused;
    /* The driver calls of this thread and of the tracer on it are not the program's. */
    atomic_load(&mp_sink)->enter();
    for (bool goes_on = true; goes_on && mp_lock_try(&on_round);) {
        mp_neighbours_look();
        mp_tracer_flush();
        mp_file_flush();
        goes_on = mp_file_is_open() && mp_os_calendar_time() < mp_settings.record_until;
        if (!goes_on) {
            mp_tracer_stop();
            mp_record_end(MP_END_DURATION);
            mp_file_close();
        }
        mp_unlock(&on_round);
        mp_os_sleep(ROUND_NANOSECONDS);
    }
}

/* The driver and the tracer registered their exit handlers first, so this runs before them. */
static void end_at_exit(void)
{
    bool may_end = mp_recording_may_end();
    for (int i = 0; i < MOST_NAPS_AT_EXIT && mp_dropin_is_on() && !mp_lock_try(&on_round); i++)
        mp_os_sleep(NAP_NANOSECONDS);
    if (!may_end || !mp_file_is_open())
        return;
    mp_neighbours_look();
    mp_tracer_finish();
    mp_record_end(MP_END_EXIT);
}

void mp_recorder_prepare(void)
{
    if (!mp_recording_name() || mp_os_calendar_time() >= mp_settings.record_until)
        return;
    uint32_t flags = (mp_settings.no_wait ? (uint32_t)MP_PROCESS_NO_WAIT : 0) |
                     (mp_settings.fast_copy ? (uint32_t)MP_PROCESS_FAST_COPY : 0);
    enum mp_recorder recorder = mp_settings.only_observes ? MP_RECORDER_EXPLAIN : MP_RECORDER_RUN;
    if (mp_recording_open(NULL, recorder, flags, mp_settings.run) == MILLPOND_OK)
        mp_tracer_start();
    else
        fprintf(stderr, "millpond: cannot record: %s\n", millpond_last_error());
}

void mp_recorder_start(void)
{
    if (!mp_file_is_open())
        return;
    mp_sees_every_call = true;
    mp_recording_start();
    mp_neighbours_start();
    if (atexit(end_at_exit) != 0 || !mp_os_start_thread("millpond-record", make_rounds, NULL))
        mp_record_note(MP_NOTE_GAP, "The recorder could not start its thread, so the last kernels "
                                    "and changes among other processes are missing.");
}
