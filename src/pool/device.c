#include "pool/device.h"

#include "os/size.h"

void mp_device_configure(struct mp_device *device, const millpond_options *complete)
{
    atomic_store(&device->limit_bytes, complete->limit_bytes);
    atomic_store(&device->shareable, complete->shareable == MILLPOND_ON);
    atomic_store(&device->peer_access, complete->peer_access == MILLPOND_ON);
}

uint64_t mp_device_capacity(const struct mp_device *device)
{
    return mp_min(atomic_load(&device->limit_bytes), device->total_bytes);
}

uint64_t mp_device_room(const struct mp_device *device)
{
    return mp_excess(mp_device_capacity(device), atomic_load(&device->held_bytes));
}

bool mp_device_charge(struct mp_device *device, uint64_t bytes)
{
    uint64_t held = atomic_load(&device->held_bytes);
    do {
        if (bytes > mp_excess(atomic_load(&device->limit_bytes), held))
            return false;
    } while (!atomic_compare_exchange_weak(&device->held_bytes, &held, held + bytes));
    return true;
}

void mp_device_refund(struct mp_device *device, uint64_t bytes)
{
    atomic_fetch_sub(&device->held_bytes, bytes);
}

void mp_device_note_peak(struct mp_device *device)
{
    uint64_t held = atomic_load(&device->held_bytes);
    uint64_t peak = atomic_load(&device->peak_held_bytes);
    while (peak < held && !atomic_compare_exchange_weak(&device->peak_held_bytes, &peak, held))
        continue;
}
