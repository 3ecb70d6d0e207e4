/* A copy between host and device, as rows. A flat copy has one row. */
#ifndef MILLPOND_COPY_TRANSFER_H
#define MILLPOND_COPY_TRANSFER_H

#include "driver/driver.h"

#include <stdbool.h>

enum mp_direction {
    MP_UPLOAD,
    MP_DOWNLOAD
};

struct mp_transfer {
    enum mp_direction direction;
    /* An upload only reads it. */
    char *host;
    CUdeviceptr device;
    size_t host_pitch;
    size_t device_pitch;
    size_t row_bytes;
    size_t rows;
};

static inline size_t mp_transfer_bytes(const struct mp_transfer *transfer)
{
    return transfer->row_bytes * transfer->rows;
}

/*
 * For a transfer that is not empty. Returns what is wrong with its shape, or NULL. Rows that touch
 * on both sides become one.
 */
const char *mp_transfer_normalise(struct mp_transfer *transfer);

/* Whether the driver knows nothing of this address. */
bool mp_is_pageable(const void *host);
bool mp_is_device_address(CUdeviceptr address);

/* Whether the device's side lies in one allocation, or one reservation, of device memory. */
bool mp_transfer_fits_device(const struct mp_transfer *transfer);

/* Leaves the whole transfer to the driver. */
CUresult mp_transfer_submit(const struct mp_transfer *transfer, CUstream stream);

#endif
