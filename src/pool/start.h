/* The library's start, which reads the variables and finds the devices, and its end at a fork. */
#ifndef MILLPOND_POOL_START_H
#define MILLPOND_POOL_START_H

#include "pool/device.h"

/* True once started on a driver with stream ids, unless recording or checking; false in a forked
 * child. */
extern atomic_bool mp_quick_path_is_open;

/* Set by the start: the driver may return from a pageable copy before it is done with the host. */
extern bool mp_pageable_copies_may_linger;

/* Reads the variables and opens the driver, unless that has been done. Fails in a forked child. */
millpond_status mp_start(void);

bool mp_is_forked_child(void);

/* Takes the lock that guards the start, unless this is a forked child. It starts nothing. */
millpond_status mp_process_lock(void);
void mp_process_unlock(void);

/* The library has started. */
struct mp_device *mp_device(int ordinal);

/* Starts, and checks that there is such a device. */
millpond_status mp_device_named(int ordinal);

/*
 * Starts, and turns an ordinal or MILLPOND_ALL_DEVICES into the ordinals [*first, *end). For
 * MILLPOND_HOST, and on failure, it leaves them alone.
 */
millpond_status mp_devices_named(int named, int *first, int *end);

/* Replaces the zeros in `options` by the defaults of devices, or of MILLPOND_HOST. */
void mp_options_complete(millpond_options *options, int named);

#endif
