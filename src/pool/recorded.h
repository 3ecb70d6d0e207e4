/*
 * The library's part in a recording.
 */
#ifndef MILLPOND_POOL_RECORDED_H
#define MILLPOND_POOL_RECORDED_H

#include "record/watch.h"

/* Obeys MILLPOND_RECORD. The driver is open. */
millpond_status mp_start_recording(void);

/* Each ends a watch, if it is on, and returns `status`. */
millpond_status mp_watched_allocation(struct mp_watch *watch, millpond_status status,
                                      enum mp_memory_kind kind, const void *ptr, uint64_t bytes);
millpond_status mp_watched_owner(struct mp_watch *watch, millpond_status status,
                                 enum mp_record_type type, const void *ptr);

/* For any other call that changes what the pools hold. */
millpond_status mp_watched_change(struct mp_watch *watch, millpond_status status);

#endif
