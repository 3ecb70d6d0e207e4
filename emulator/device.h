/* Devices, and the accounts of their physical memory. */
#ifndef MILLPOND_EMULATOR_DEVICE_H
#define MILLPOND_EMULATOR_DEVICE_H

#include "profile.h"

/* The unit in which physical memory is taken. */
#define GRANULE_BYTES (2 * MIB)

/* Of plain allocations and of pitches. */
#define ALIGNMENT_BYTES 512

#define LARGEST_PITCH INT32_MAX

CUresult device_check(CUdevice device);
bool device_is_integrated(CUdevice device);
bool devices_can_be_peers(CUdevice device, CUdevice peer);
bool device_can_register(void);
bool device_has_pools(void);

/* Fails with CUDA_ERROR_OUT_OF_MEMORY. */
CUresult device_take(CUdevice device, uint64_t bytes);
void device_give(CUdevice device, uint64_t bytes);
uint64_t device_free_bytes(CUdevice device);

#endif
