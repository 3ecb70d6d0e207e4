#include "pool/start.h"

#include "host/limit.h"
#include "os/error.h"
#include "os/os.h"
#include "pool/checked.h"
#include "pool/recorded.h"
#include "pool/variables.h"

#include <stdlib.h>

enum phase {
    NOT_STARTED,
    STARTED,
    FORKED
};

atomic_bool mp_quick_path_is_open;
bool mp_pageable_copies_may_linger;

static _Atomic enum phase phase;
/* Guards the start, which writes `devices` and the defaults once. */
static struct mp_lock lock;
static struct mp_device *devices;
static millpond_options defaults;
static millpond_options host_defaults;

/* CUDA does not survive a fork, and any of our locks may belong to a thread that is gone. */
static void after_fork_in_child(void)
{
    atomic_store(&mp_quick_path_is_open, false);
    if (atomic_load(&phase) != NOT_STARTED || atomic_load(&lock.taken))
        atomic_store(&phase, FORKED);
}

bool mp_is_forked_child(void)
{
    return atomic_load(&phase) == FORKED;
}

/* The handler must be in place before the lock is taken. To register it twice does no harm. */
millpond_status mp_process_lock(void)
{
    static atomic_bool watching_forks;
    if (mp_is_forked_child())
        return mp_fail(MILLPOND_ERROR_UNSUPPORTED,
                       "this process was forked from one that had started CUDA, which cannot be "
                       "used after a fork: start it with exec or spawn instead");
    if (!atomic_load(&watching_forks) && !mp_os_on_fork(after_fork_in_child))
        return mp_fail_host_memory();
    atomic_store(&watching_forks, true);
    mp_lock(&lock);
    return MILLPOND_OK;
}

void mp_process_unlock(void)
{
    mp_unlock(&lock);
}

static CUresult describe(struct mp_device *device, int ordinal)
{
    size_t total_bytes = 0;
    struct mp_traits traits = {0};
    CUresult result = mp_cuda.device_total_mem(&total_bytes, ordinal);
    if (result == CUDA_SUCCESS)
        result = mp_traits_read(ordinal, &traits);
    device->ordinal = ordinal;
    device->total_bytes = total_bytes;
    device->integrated = traits.flags & MP_TRAIT_INTEGRATED;
    device->host_traits = traits.flags;
    if (traits.flags & MP_TRAIT_SHARES_PAGE_TABLES)
        mp_pageable_copies_may_linger = true;
    mp_device_configure(device, &defaults);
    return result;
}

static millpond_status start(void)
{
    millpond_status status = mp_variables_read(&defaults);
    if (status == MILLPOND_OK)
        status = mp_host_variables_read(&host_defaults);
    if (status == MILLPOND_OK)
        status = mp_driver_open(NULL);
    if (status != MILLPOND_OK)
        return status;
    if (!devices)
        devices = calloc((size_t)mp_cuda.device_count, sizeof *devices);
    if (!devices)
        return mp_fail_host_memory();
    for (int i = 0; i < mp_cuda.device_count; i++) {
        CUresult result = describe(&devices[i], i);
        if (result != CUDA_SUCCESS)
            return mp_driver_fail(result, "read a device's properties");
    }
    status = mp_start_checking();
    if (status == MILLPOND_OK)
        status = mp_start_recording();
    if (status != MILLPOND_OK)
        return status;
    mp_host_configure(&host_defaults);
    atomic_store(&phase, STARTED);
    atomic_store(&mp_quick_path_is_open,
                 mp_cuda.stream_get_id && !mp_is_recording() && !mp_is_checking());
    return MILLPOND_OK;
}

millpond_status mp_start(void)
{
    if (atomic_load(&phase) == STARTED)
        return MILLPOND_OK;
    millpond_status status = mp_process_lock();
    if (status != MILLPOND_OK)
        return status;
    if (atomic_load(&phase) == NOT_STARTED)
        status = start();
    mp_process_unlock();
    return status;
}

struct mp_device *mp_device(int ordinal)
{
    return &devices[ordinal];
}

millpond_status mp_device_named(int ordinal)
{
    millpond_status status = mp_start();
    if (status == MILLPOND_OK && (ordinal < 0 || ordinal >= mp_cuda.device_count))
        return mp_fail(MILLPOND_ERROR_INVALID_VALUE, "there is no device %d: the driver shows %d",
                       ordinal, mp_cuda.device_count);
    return status;
}

millpond_status mp_devices_named(int named, int *first, int *end)
{
    bool is_one = named != MILLPOND_ALL_DEVICES && named != MILLPOND_HOST;
    millpond_status status = is_one ? mp_device_named(named) : mp_start();
    if (status != MILLPOND_OK || named == MILLPOND_HOST)
        return status;
    *first = is_one ? named : 0;
    *end = is_one ? named + 1 : mp_cuda.device_count;
    return MILLPOND_OK;
}

void mp_options_complete(millpond_options *options, int named)
{
    const millpond_options *fallback = named == MILLPOND_HOST ? &host_defaults : &defaults;
    if (!options->limit_bytes)
        options->limit_bytes = fallback->limit_bytes;
    if (!options->shareable)
        options->shareable = fallback->shareable;
    if (!options->peer_access)
        options->peer_access = fallback->peer_access;
    if (!options->host_kind)
        options->host_kind = fallback->host_kind;
    if (!options->copy_threads)
        options->copy_threads = fallback->copy_threads;
}
