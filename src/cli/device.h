/* The device on which a command works: the first GPU, or the emulator if there is none. */
#ifndef MILLPOND_CLI_DEVICE_H
#define MILLPOND_CLI_DEVICE_H

#include "driver/driver.h"

#include <stdbool.h>

#define MP_DEVICE_ORDINAL 0

struct mp_device {
    CUdevice handle;
    char name[256];
    /* When it was opened. */
    size_t free_bytes;
    bool is_emulated;
    /* Why the system's driver would not do, or "" if it is the one in use. */
    char fallback_reason[512];
    /* The emulator's race detector; NULL on a GPU. */
    uint64_t (*count_violations)(void);
    const char *(*describe_violation)(void);
};

/* Has an emulator opened later offer `bytes` if it can, unless the user has set its size. */
void mp_device_request_size(uint64_t bytes);

/* Opens the driver and makes the device's primary context current. Call before the library. */
millpond_status mp_device_open(struct mp_device *device);

/* MILLPOND_OK, or the status and last error of a driver call that failed. */
static inline millpond_status mp_status_of(CUresult result, const char *doing)
{
    return result == CUDA_SUCCESS ? MILLPOND_OK : mp_driver_fail(result, doing);
}

#endif
