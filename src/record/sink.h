/*
 * Where watched calls go. A process has one recording, but may have two copies of this code: the
 * drop-in's and the library's. The library then writes through the drop-in's sink, which also keeps
 * the driver calls that it makes out of the recording.
 */
#ifndef MILLPOND_RECORD_SINK_H
#define MILLPOND_RECORD_SINK_H

#include "record/places.h"

#include <stdatomic.h>

/* The drop-in exports a function of this name, which returns its sink or NULL. */
#define MP_SINK_SYMBOL "millpond_dropin_sink_1"

/* Any change to this, or to a record, needs a new number in that name. */
struct mp_sink {
    /* False if nothing is recorded, or this thread is in a watched call already. */
    bool (*enter)(void);
    void (*leave)(void);
    /* Fills in the thread and its tag. */
    void (*sign)(struct mp_call_stamp *call);
    void (*set_tag)(const char *tag);
    uint32_t (*stack)(void);
    uint32_t (*stream)(CUstream stream);
    struct mp_place_of_work (*context)(CUcontext context);
    void (*change)(int step);
    void (*usage)(CUcontext context, enum mp_usage_kind kind);
    void (*write)(struct mp_record *record);
};

/* NULL until recording starts. */
extern _Atomic(const struct mp_sink *) mp_sink;

/* The value of MILLPOND_RECORD, or NULL. */
const char *mp_recording_name(void);

/* Creates the file, at `path` or else by that name, and describes the process. Needs no driver. */
millpond_status mp_recording_open(const char *path, enum mp_recorder recorder, uint32_t flags,
                                  uint64_t run);

/* Describes the devices, and makes this copy's own sink the one in use. The driver is open. */
void mp_recording_start(void);

void mp_record_note(enum mp_note_kind kind, const char *text);

/*
 * At exit. False in a signal handler that has interrupted a watched call, whose locks may be held.
 */
bool mp_recording_may_end(void);
void mp_record_end(enum mp_end_kind kind);

#endif
