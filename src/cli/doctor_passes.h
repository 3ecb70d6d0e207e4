/* The work that is timed on a buffer of host memory. */
#ifndef MILLPOND_CLI_DOCTOR_PASSES_H
#define MILLPOND_CLI_DOCTOR_PASSES_H

#include "cli/doctor_report.h"
#include "driver/types.h"

/* The 2D copies move a narrow region of an image of odd width, so that each row's cost shows. */
#define MP_DOCTOR_ROWS 10240
#define MP_DOCTOR_ROW_BYTES 64
#define MP_DOCTOR_HOST_PITCH 129
#define MP_DOCTOR_DEVICE_PITCH 512

struct mp_doctor_buffers {
    void *host;
    CUdeviceptr device;
    CUstream stream;
};

/* Takes a struct mp_doctor_buffers and the bytes to move, which for 2D are whole rows. */
typedef millpond_status (*mp_doctor_pass)(const void *buffers, size_t bytes);

/* The same passes of the CPU, with the driver's copies or with Millpond's. */
extern const mp_doctor_pass mp_doctor_driver_passes[MP_SPEED_COUNT];
extern const mp_doctor_pass mp_doctor_millpond_passes[MP_SPEED_COUNT];

#endif
