/*
 * The numbers of contexts and streams, and readings of a device's memory. The driver is open. None
 * of these breaks a capture, or starts a context.
 */
#ifndef MILLPOND_RECORD_PLACES_H
#define MILLPOND_RECORD_PLACES_H

#include "driver/driver.h"
#include "trace/format.h"

#include <stdbool.h>

struct mp_place_of_work {
    /* 0 if there is no such context. */
    uint32_t context;
    uint32_t device;
};

/* Set before the first call. It gives a stream the number that the tracer's work has, or 0. */
extern uint32_t (*mp_tracer_stream_number)(CUcontext context, CUstream stream);

/* Set before the first call: all driver calls are watched, so a context is seen while it is new. */
extern bool mp_sees_every_call;

/* NULL means the current context. */
struct mp_place_of_work mp_record_context(CUcontext context);

/* Writes the end of every context that has ended. */
void mp_record_context_ends(void);

/* Whether a context that has been seen, and has not ended, is on the device. */
bool mp_device_has_context(uint32_t device);

/* 0 for a stream that is being captured, or is none. */
uint32_t mp_record_stream(CUstream stream);

/*
 * Around a call that may change what the device has in use: 1 before it, and -1 after its record.
 */
void mp_record_change(int step);

/* Writes a reading, from within such a call. */
void mp_record_usage(CUcontext context, enum mp_usage_kind kind);

#endif
