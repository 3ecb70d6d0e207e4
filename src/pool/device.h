/* What all contexts on a device share: options and the count of held. */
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

void mp_device_configure(struct mp_device *device, const millpond_options *complete);

/* The limit, or the size of the device if that is less. */
uint64_t mp_device_capacity(const struct mp_device *device);

/* What the limit still allows. */
uint64_t mp_device_room(const struct mp_device *device);

/* Counts `bytes` as held, unless that would pass the limit. */
bool mp_device_charge(struct mp_device *device, uint64_t bytes);
void mp_device_refund(struct mp_device *device, uint64_t bytes);
void mp_device_note_peak(struct mp_device *device);

#endif
