#include "os/error.h"

#include <stdarg.h>
#include <stdio.h>

static _Thread_local char last_error[512];

millpond_status mp_fail(millpond_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(last_error, sizeof last_error, format, arguments);
    va_end(arguments);
    return status;
}

millpond_status mp_fail_host_memory(void)
{
    return mp_fail(MILLPOND_ERROR_HOST_MEMORY, "no host memory is left for the pool's bookkeeping");
}

const char *millpond_last_error(void)
{
    return last_error;
}
