/* The CUDA driver, opened at run time. The table is written once, by mp_driver_open. */
#ifndef MILLPOND_DRIVER_DRIVER_H
#define MILLPOND_DRIVER_DRIVER_H

#include "driver/calls.h"
#include "driver/types.h"
#include "millpond.h"
#include "os/os.h"

/* No result of the driver's: one of our own allocations has failed. */
#define MP_NO_HOST_MEMORY ((CUresult)1000)

/* A call that is newer than the driver is NULL. */
struct mp_driver {
/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define MP_FIELD(field, symbol, since, parameters) CUresult(*field) parameters;
    MP_DRIVER_CALLS(MP_FIELD)
#undef MP_FIELD
    int version;
    int device_count;
};

extern struct mp_driver mp_cuda;

/*
 * Opens and initialises the driver at `path`, or the system's if that is NULL. Once a call has
 * succeeded, later ones do nothing. Callers must not race.
 */
millpond_status mp_driver_open(const char *path);

/* A function that the system's driver has only if it is the drop-in; or NULL. */
mp_function mp_driver_find_in_dropin(const char *symbol);

/* The name of a result, such as "CUDA_ERROR_INVALID_VALUE". */
const char *mp_driver_error_name(CUresult result);

/* Makes "cannot <doing>: <result>" this thread's last error, and returns the status for it. */
millpond_status mp_driver_fail(CUresult result, const char *doing);

#endif
