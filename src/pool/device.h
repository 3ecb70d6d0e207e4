/* The library's start, and what all contexts on a device share: options and the count of held. */
#ifndef MILLPOND_POOL_DEVICE_H
#define MILLPOND_POOL_DEVICE_H

#include "driver/driver.h"
#include "os/lock.h"

struct mp_device {
    int ordinal;
    uint64_t total_bytes;
    bool integrated;
    /* Of enum mp_trait. */
    unsigned host_traits;

    _Atomic uint64_t limit_bytes;
    atomic_bool shareable;
    atomic_bool peer_access;

    /* Rises before memory is taken and falls after it is returned, so the limit is never passed. */
    _Atomic uint64_t held_bytes;
    _Atomic uint64_t peak_held_bytes;
    /* Slabs that have left their pool and are on their way back to the driver. */
    atomic_uint slabs_leaving;
};

/* True once started on a driver with stream ids, unless recording or checking; false in a forked
 * child. */
extern atomic_bool mp_quick_path_is_open;

/* Set by the start: the driver may return from a pageable copy before it is done with the host. */
extern bool mp_pageable_copies_may_linger;

/* Reads the variables and opens the driver, unless that has been done. Fails in a forked child. */
millpond_status mp_start(void);

bool mp_is_forked_child(void);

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
void mp_device_configure(struct mp_device *device, const millpond_options *complete);

/* The limit, or the size of the device if that is less. */
uint64_t mp_device_capacity(const struct mp_device *device);

/* What the limit still allows. */
uint64_t mp_device_room(const struct mp_device *device);

/* Counts `bytes` as held, unless that would pass the limit. */
bool mp_device_charge(struct mp_device *device, uint64_t bytes);
void mp_device_refund(struct mp_device *device, uint64_t bytes);
void mp_device_note_peak(struct mp_device *device);

/*
 * After running out: empties the quarantine, or else calls the callback and counts that in
 * *callbacks. No lock may be held.
 */
bool mp_is_worth_retrying(int device, uint64_t bytes, unsigned *callbacks);

#endif
