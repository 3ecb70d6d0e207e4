#include "device.h"

#include "calls.h"
#include "control.h"

#include <stdio.h>

/* The values of CUdevice_attribute that the library does not declare. */
enum {
    ATTRIBUTE_CAN_MAP_HOST_MEMORY = 19,
    ATTRIBUTE_UNIFIED_ADDRESSING = 41,
    ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR = 75,
    ATTRIBUTE_COMPUTE_CAPABILITY_MINOR = 76,
    ATTRIBUTE_CONCURRENT_MANAGED_ACCESS = 89,
    ATTRIBUTE_HOST_REGISTER_SUPPORTED = 99,
    ATTRIBUTE_LIMIT = 148
};

enum {
    TEXTURE_PITCH_ALIGNMENT = 32,
    VERSION_WITH_VIRTUAL_MEMORY = 10020,
    VERSION_WITH_POOLS = 11020
};

static uint64_t used_bytes[DEVICE_LIMIT];

CUresult device_check(CUdevice device)
{
    return device >= 0 && device < profile.device_count ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

bool device_has_pools(void)
{
    return profile.version >= VERSION_WITH_POOLS && !profile.lacks_virtual_memory;
}

uint64_t device_free_bytes(CUdevice device)
{
    return profile.memory_bytes - used_bytes[device];
}

CUresult device_take(CUdevice device, uint64_t bytes)
{
    if (bytes > device_free_bytes(device))
        return CUDA_ERROR_OUT_OF_MEMORY;
    used_bytes[device] += bytes;
    return CUDA_SUCCESS;
}

void device_give(CUdevice device, uint64_t bytes)
{
    used_bytes[device] -= bytes;
}

static CUresult check_query(const void *answer, CUdevice device)
{
    return answer ? device_check(device) : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuDeviceGetCount(int *count)
{
    ADMIT(cuDeviceGetCount);
    TRY(check_query(count, 0));
    *count = profile.device_count;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal)
{
    ADMIT(cuDeviceGet);
    TRY(check_query(device, ordinal));
    *device = ordinal;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int capacity, CUdevice device)
{
    ADMIT(cuDeviceGetName);
    TRY(check_query(name, device));
    if (capacity <= 0)
        return CUDA_ERROR_INVALID_VALUE;
    snprintf(name, (size_t)capacity, "Millpond emulator (%s)", profile.name);
    return CUDA_SUCCESS;
}

static int attribute_value(int attribute)
{
    switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT:
        return ALIGNMENT_BYTES;
    case CU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT:
        return TEXTURE_PITCH_ALIGNMENT;
    case CU_DEVICE_ATTRIBUTE_INTEGRATED:
        return profile.integrated;
    case CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED:
        return !profile.lacks_virtual_memory;
    case CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED:
        return device_has_pools();
    case ATTRIBUTE_CAN_MAP_HOST_MEMORY:
    case ATTRIBUTE_UNIFIED_ADDRESSING:
        return 1;
    case ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
        return profile.compute_capability / 10;
    case ATTRIBUTE_COMPUTE_CAPABILITY_MINOR:
        return profile.compute_capability % 10;
    case ATTRIBUTE_CONCURRENT_MANAGED_ACCESS:
        return !profile.integrated;
    case ATTRIBUTE_HOST_REGISTER_SUPPORTED:
        return !profile.lacks_coherence;
    default:
        return 0;
    }
}

/* An old driver refuses to answer for what came after it. */
static bool knows_attribute(int attribute)
{
    if (attribute >= CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED)
        return profile.version >= VERSION_WITH_POOLS && attribute < ATTRIBUTE_LIMIT;
    if (attribute >= CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED)
        return profile.version >= VERSION_WITH_VIRTUAL_MEMORY;
    return attribute > 0;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device)
{
    ADMIT(cuDeviceGetAttribute);
    TRY(check_query(value, device));
    if (!knows_attribute((int)attribute))
        return CUDA_ERROR_INVALID_VALUE;
    *value = attribute_value((int)attribute);
    return CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem_v2(size_t *bytes, CUdevice device)
{
    ADMIT(cuDeviceTotalMem_v2);
    TRY(check_query(bytes, device));
    *bytes = profile.memory_bytes;
    return CUDA_SUCCESS;
}

CUresult cuDeviceCanAccessPeer(int *can_access, CUdevice device, CUdevice peer)
{
    ADMIT(cuDeviceCanAccessPeer);
    TRY(check_query(can_access, device));
    TRY(device_check(peer));
    *can_access = device != peer;
    return CUDA_SUCCESS;
}

uint64_t millpond_emulator_used_bytes(int device)
{
    HOLD_LOCK();
    if (device_check(device) != CUDA_SUCCESS)
        return 0;
    return profile.memory_bytes - device_free_bytes(device);
}
