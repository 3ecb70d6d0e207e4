/* millpond_set_options and millpond_get_options. */
#include "host/limit.h"
#include "host/shrink.h"
#include "os/error.h"
#include "pool/recorded.h"
#include "pool/start.h"
#include "pool/structs.h"
#include "pool/trim.h"
#include "pool/variables.h"

#include <string.h>

static millpond_status check_switch(int32_t value, const char *name)
{
    if (value == MILLPOND_DEFAULT || value == MILLPOND_ON || value == MILLPOND_OFF)
        return MILLPOND_OK;
    return mp_fail(MILLPOND_ERROR_INVALID_VALUE,
                   "the option %s is %d, not MILLPOND_DEFAULT, MILLPOND_ON or MILLPOND_OFF", name,
                   (int)value);
}

static millpond_status copy_in(millpond_options *ours, const millpond_options *given)
{
    millpond_status status = mp_struct_validate(given, "millpond_options");
    if (status != MILLPOND_OK)
        return status;
    for (size_t i = sizeof *ours; i < given->size; i++) {
        if (((const char *)given)[i])
            return mp_fail(MILLPOND_ERROR_INVALID_VALUE,
                           "the options set a field at byte %zu, which is newer than this library",
                           i);
    }
    *ours = (millpond_options){0};
    memcpy(ours, given, mp_min(given->size, sizeof *ours));
    return MILLPOND_OK;
}

static millpond_status check_for_device(const millpond_options *options)
{
    if (options->host_kind || options->copy_threads)
        return mp_fail(MILLPOND_ERROR_INVALID_VALUE,
                       "the option %s is for MILLPOND_HOST, not for a device",
                       options->host_kind ? "host_kind" : "copy_threads");
    millpond_status status = check_switch(options->shareable, "shareable");
    return status == MILLPOND_OK ? check_switch(options->peer_access, "peer_access") : status;
}

static millpond_status check_for_host(const millpond_options *options)
{
    if (options->shareable || options->peer_access)
        return mp_fail(MILLPOND_ERROR_INVALID_VALUE,
                       "the option %s is for a device, not for MILLPOND_HOST",
                       options->shareable ? "shareable" : "peer_access");
    if (options->host_kind < 0 || options->host_kind > MILLPOND_KIND_PAGEABLE)
        return mp_fail(MILLPOND_ERROR_INVALID_VALUE,
                       "the option host_kind is %d, which is no millpond_host_kind",
                       (int)options->host_kind);
    if (options->copy_threads < 0 || options->copy_threads > MP_MOST_COPY_THREADS)
        return mp_fail(MILLPOND_ERROR_INVALID_VALUE,
                       "the option copy_threads is %d, not from 1 to %d",
                       (int)options->copy_threads, MP_MOST_COPY_THREADS);
    return MILLPOND_OK;
}

static millpond_status set_host_options(const millpond_options *complete)
{
    mp_host_configure(complete);
    CUresult result = mp_host_shrink(complete->limit_bytes);
    return result == CUDA_SUCCESS ? MILLPOND_OK
                                  : mp_driver_fail(result, "trim the pool to its new limit");
}

static millpond_options options_of_host(void)
{
    return (millpond_options){.limit_bytes = atomic_load(&mp_host.limit_bytes),
                              .host_kind = (int32_t)atomic_load(&mp_host.kind),
                              .copy_threads = (int32_t)atomic_load(&mp_host.copy_threads)};
}

static millpond_options options_of(const struct mp_device *device)
{
    millpond_options options = {0};
    options.limit_bytes = atomic_load(&device->limit_bytes);
    options.shareable = atomic_load(&device->shareable) ? MILLPOND_ON : MILLPOND_OFF;
    options.peer_access = atomic_load(&device->peer_access) ? MILLPOND_ON : MILLPOND_OFF;
    return options;
}

static millpond_status check_change(const struct mp_device *device, const millpond_options *next)
{
    /* What dead contexts held does not count. */
    for (struct mp_pool *pool = mp_pools(); pool; pool = pool->older)
        mp_pool_living_context(pool);
    millpond_options now = options_of(device);
    uint64_t held = atomic_load(&device->held_bytes);
    if (held == 0 || (now.shareable == next->shareable && now.peer_access == next->peer_access))
        return MILLPOND_OK;
    return mp_fail(MILLPOND_ERROR_INVALID_VALUE,
                   "the option %s cannot change while device %d holds %s: free and trim first",
                   now.shareable != next->shareable ? "shareable" : "peer_access", device->ordinal,
                   mp_size_format(held).text);
}

millpond_status millpond_set_options(int device, const millpond_options *options)
{
    millpond_options next = {0};
    int first = 0;
    int end = 0;
    millpond_status status = copy_in(&next, options);
    if (status == MILLPOND_OK)
        status = device == MILLPOND_HOST ? check_for_host(&next) : check_for_device(&next);
    if (status == MILLPOND_OK)
        status = mp_devices_named(device, &first, &end);
    if (status != MILLPOND_OK)
        return status;
    mp_options_complete(&next, device);
    for (int i = first; i < end; i++) {
        status = check_change(mp_device(i), &next);
        if (status != MILLPOND_OK)
            return status;
    }
    mp_check_flush(NULL);
    struct mp_watch watch = mp_watch_memory(MP_NO_STREAM);
    if (device == MILLPOND_HOST)
        status = set_host_options(&next);
    for (int i = first; i < end; i++) {
        mp_device_configure(mp_device(i), &next);
        CUresult result = mp_device_shrink(mp_device(i), mp_pool_trim, next.limit_bytes, NULL);
        if (result != CUDA_SUCCESS)
            status = mp_driver_fail(result, "trim the pool to its new limit");
    }
    return mp_watched_change(&watch, status);
}

millpond_status millpond_get_options(int device, millpond_options *options)
{
    int first = 0;
    int end = 0;
    millpond_status status = mp_struct_validate(options, "millpond_options");
    if (status == MILLPOND_OK && device == MILLPOND_ALL_DEVICES)
        status =
            mp_fail(MILLPOND_ERROR_INVALID_VALUE, "options are read from one device at a time");
    if (status == MILLPOND_OK)
        status = mp_devices_named(device, &first, &end);
    if (status != MILLPOND_OK)
        return status;
    millpond_options ours =
        device == MILLPOND_HOST ? options_of_host() : options_of(mp_device(first));
    mp_struct_fill(options, &ours, sizeof ours);
    return MILLPOND_OK;
}
