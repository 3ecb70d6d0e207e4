#include "pool/device.h"

#include "host/pools.h"
#include "os/error.h"
#include "os/os.h"
#include "os/size.h"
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
/* Guards the start and `callback`. The start writes `devices` and the defaults once. */
static struct mp_lock lock;
static struct callback {
    millpond_out_of_memory_callback function;
    void *user_data;
} callback;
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
static millpond_status take_lock(void)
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
    millpond_status status = take_lock();
    if (status != MILLPOND_OK)
        return status;
    if (atomic_load(&phase) == NOT_STARTED)
        status = start();
    mp_unlock(&lock);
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

bool mp_is_worth_retrying(int device, uint64_t bytes, unsigned *callbacks)
{
    static _Thread_local bool in_callback;
    if (mp_check_flush(NULL))
        return true;
    mp_lock(&lock);
    struct callback copy = callback;
    mp_unlock(&lock);
    if (!copy.function || in_callback)
        return false;
    struct mp_error_text ours = mp_error_save();
    in_callback = true;
    int again = copy.function(device, bytes, ++*callbacks, copy.user_data);
    in_callback = false;
    mp_error_restore(&ours);
    return again != 0;
}

millpond_status millpond_set_out_of_memory_callback(millpond_out_of_memory_callback function,
                                                    void *user_data)
{
    millpond_status status = take_lock();
    if (status != MILLPOND_OK)
        return status;
    callback = (struct callback){function, user_data};
    mp_unlock(&lock);
    return MILLPOND_OK;
}
