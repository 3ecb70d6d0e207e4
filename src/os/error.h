/* The text of each thread's last error. */
#ifndef MILLPOND_OS_ERROR_H
#define MILLPOND_OS_ERROR_H

#include "millpond.h"
#include "os/compiler.h"

/* Formats the cause and returns `status`. */
MP_COLD MP_PRINTF(2, 3) millpond_status mp_fail(millpond_status status, const char *format, ...);

MP_COLD millpond_status mp_fail_host_memory(void);

#endif
