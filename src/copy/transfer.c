#include "copy/transfer.h"

static bool overflows(uint64_t start, size_t pitch, const struct mp_transfer *transfer)
{
    uint64_t room = UINT64_MAX - start;
    return transfer->row_bytes > room || transfer->rows - 1 > (room - transfer->row_bytes) / pitch;
}

const char *mp_transfer_normalise(struct mp_transfer *transfer)
{
    if (!transfer->host || !transfer->device)
        return transfer->host ? "the device pointer is NULL" : "the host pointer is NULL";
    if (transfer->rows == 1) {
        transfer->host_pitch = transfer->row_bytes;
        transfer->device_pitch = transfer->row_bytes;
    }
    if (transfer->host_pitch < transfer->row_bytes)
        return "the host pitch is less than a row";
    if (transfer->device_pitch < transfer->row_bytes)
        return "the device pitch is less than a row";
    if (overflows((uintptr_t)transfer->host, transfer->host_pitch, transfer) ||
        overflows(transfer->device, transfer->device_pitch, transfer))
        return "it runs past the end of the address space";
    if (transfer->host_pitch == transfer->row_bytes &&
        transfer->device_pitch == transfer->row_bytes) {
        size_t bytes = mp_transfer_bytes(transfer);
        transfer->host_pitch = transfer->device_pitch = transfer->row_bytes = bytes;
        transfer->rows = 1;
    }
    return NULL;
}

/* Unlike the call for one attribute, this one gives 0 for an unknown address, and no error. */
static bool has_type(CUdeviceptr address, unsigned wanted)
{
    unsigned type = 0;
    unsigned is_managed = 0;
    CUpointer_attribute names[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                   CU_POINTER_ATTRIBUTE_IS_MANAGED};
    void *values[] = {&type, &is_managed};
    return mp_cuda.pointer_get_attributes(2, names, values, address) == CUDA_SUCCESS &&
           type == wanted && !is_managed;
}

bool mp_is_pageable(const void *host)
{
    return has_type((uintptr_t)host, 0);
}

bool mp_is_device_address(CUdeviceptr address)
{
    return has_type(address, CU_MEMORYTYPE_DEVICE);
}

static bool share_a_reservation(CUdeviceptr a, CUdeviceptr b)
{
    CUpointer_attribute name = CU_POINTER_ATTRIBUTE_RANGE_START_ADDR;
    CUdeviceptr starts[] = {0, 0};
    return mp_cuda.pointer_get_attribute(&starts[0], name, a) == CUDA_SUCCESS &&
           mp_cuda.pointer_get_attribute(&starts[1], name, b) == CUDA_SUCCESS &&
           starts[0] == starts[1];
}

bool mp_transfer_fits_device(const struct mp_transfer *transfer)
{
    CUdeviceptr first = transfer->device;
    CUdeviceptr last =
        first + (transfer->rows - 1) * transfer->device_pitch + transfer->row_bytes - 1;
    if (!mp_is_device_address(first))
        return false;
    /* In virtual memory, each mapping is a range of its own. */
    for (CUdeviceptr next = first; next <= last;) {
        CUdeviceptr base = 0;
        size_t size = 0;
        if (mp_cuda.mem_get_range(&base, &size, next) != CUDA_SUCCESS)
            return false;
        if (next == first && last - base < size)
            return true;
        next = base + size;
    }
    return share_a_reservation(first, last);
}

static CUresult submit_rows(const struct mp_transfer *transfer, CUstream stream)
{
    CUDA_MEMCPY2D copy = {.WidthInBytes = transfer->row_bytes, .Height = transfer->rows};
    if (transfer->direction == MP_UPLOAD) {
        copy.srcMemoryType = CU_MEMORYTYPE_HOST;
        copy.srcHost = transfer->host;
        copy.srcPitch = transfer->host_pitch;
        copy.dstMemoryType = CU_MEMORYTYPE_DEVICE;
        copy.dstDevice = transfer->device;
        copy.dstPitch = transfer->device_pitch;
    } else {
        copy.srcMemoryType = CU_MEMORYTYPE_DEVICE;
        copy.srcDevice = transfer->device;
        copy.srcPitch = transfer->device_pitch;
        copy.dstMemoryType = CU_MEMORYTYPE_HOST;
        copy.dstHost = transfer->host;
        copy.dstPitch = transfer->host_pitch;
    }
    return mp_cuda.copy_2d(&copy, stream);
}

CUresult mp_transfer_submit(const struct mp_transfer *transfer, CUstream stream)
{
    if (transfer->rows > 1)
        return submit_rows(transfer, stream);
    if (transfer->direction == MP_UPLOAD)
        return mp_cuda.copy_to_device(transfer->device, transfer->host, transfer->row_bytes,
                                      stream);
    return mp_cuda.copy_to_host(transfer->host, transfer->device, transfer->row_bytes, stream);
}
