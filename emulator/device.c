#include "device.h"

#include "calls.h"
#include "control.h"

#include <stdio.h>

enum {
    ATTRIBUTE_LIMIT = 148,
    COMPANION_CAPABILITY = 61,
    TEXTURE_PITCH_ALIGNMENT = 32,
    VERSION_WITH_VIRTUAL_MEMORY = 10020,
    VERSION_WITH_POOLS = 11020
};

static uint64_t used_bytes[DEVICE_LIMIT];

CUresult device_check(CUdevice device)
{
    return device >= 0 && device < profile.device_count ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

static bool is_companion(CUdevice device)
{
    return profile.has_discrete_companion && device == 0;
}

bool device_is_integrated(CUdevice device)
{
    return profile.integrated && !is_companion(device);
}

bool device_can_register(void)
{
    return !profile.lacks_coherence && !profile.lacks_host_mapping;
}

bool devices_can_be_peers(CUdevice device, CUdevice peer)
{
    return device != peer && !profile.has_discrete_companion;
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

static int compute_capability(CUdevice device)
{
    return is_companion(device) ? COMPANION_CAPABILITY : profile.compute_capability;
}

static int memory_attribute_value(CUdevice_attribute attribute, CUdevice device)
{
    switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED:
        return !profile.lacks_virtual_memory;
    case CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED:
        return device_has_pools();
    case CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY:
        return !profile.lacks_host_mapping;
    case CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING:
        return 1;
    case CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY:
        return !is_companion(device);
    case CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS:
        return !profile.integrated;
    case CU_DEVICE_ATTRIBUTE_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM:
        return device_can_register();
    case CU_DEVICE_ATTRIBUTE_HOST_REGISTER_SUPPORTED:
        /* The companion claims what its host cannot do, so that trusting this alone fails. */
        return device_can_register() || is_companion(device);
    default:
        return 0;
    }
}

static int attribute_value(CUdevice_attribute attribute, CUdevice device)
{
    switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_MAX_PITCH:
        return LARGEST_PITCH;
    case CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT:
        return ALIGNMENT_BYTES;
    case CU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT:
        return TEXTURE_PITCH_ALIGNMENT;
    case CU_DEVICE_ATTRIBUTE_INTEGRATED:
        return device_is_integrated(device);
    case CU_DEVICE_ATTRIBUTE_PCI_BUS_ID:
        return device_is_integrated(device) ? 0 : device + 1;
    case CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT:
        return device_is_integrated(device) ? 1 : 3;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
        return compute_capability(device) / 10;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR:
        return compute_capability(device) % 10;
    default:
        return memory_attribute_value(attribute, device);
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
    *value = attribute_value(attribute, device);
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
    *can_access = devices_can_be_peers(device, peer);
    return CUDA_SUCCESS;
}

uint64_t millpond_emulator_used_bytes(int device)
{
    HOLD_LOCK();
    if (device_check(device) != CUDA_SUCCESS)
        return 0;
    return profile.memory_bytes - device_free_bytes(device);
}
