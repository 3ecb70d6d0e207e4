/* The records of what pools, the device and its other processes hold. */
#include "report/recording_loader.h"

static bool is_reading(const struct mp_loader *loader, uint64_t time, uint32_t device,
                       uint64_t bytes)
{
    return mp_loader_is_time(loader, time) && device < MP_MOST_DEVICES && bytes <= MP_MOST_BYTES;
}

bool mp_load_pool(struct mp_loader *loader, const union mp_any_record *any)
{
    const struct mp_pool_record *record = &any->pool;
    if (!is_reading(loader, record->time, record->device,
                    mp_max(record->held_bytes, record->pending_bytes)) ||
        mp_accounts_pooled_bytes(&loader->accounts, record->device) > MP_MOST_LIVE_BYTES)
        return false;
    mp_accounts_advance(&loader->accounts, mp_loader_time(loader, record->time));
    return mp_loader_fits(loader, mp_accounts_set_pool(&loader->accounts, record));
}

bool mp_load_usage(struct mp_loader *loader, const union mp_any_record *any)
{
    const struct mp_usage_record *record = &any->usage;
    if (!is_reading(loader, record->time, record->device, record->used_bytes))
        return false;
    mp_accounts_advance(&loader->accounts, mp_loader_time(loader, record->time));
    return mp_loader_fits(loader, mp_accounts_read_usage(&loader->accounts, record));
}

bool mp_load_neighbours(struct mp_loader *loader, const union mp_any_record *any)
{
    const struct mp_neighbours_record *record = &any->neighbours;
    if (!is_reading(loader, record->time, record->device, record->bytes) ||
        !mp_loader_is_text(loader, record->name))
        return false;
    struct mp_recorded_device *device = &loader->recording->devices[record->device];
    device->had_neighbours |= record->count > 0;
    if (record->pid != 0 || record->name != 0) {
        device->neighbour_pid = record->pid;
        device->neighbour_name = loader->recording->texts.items[record->name];
    }
    mp_accounts_advance(&loader->accounts, mp_loader_time(loader, record->time));
    return mp_loader_fits(loader, mp_accounts_set_neighbours(&loader->accounts, record));
}
