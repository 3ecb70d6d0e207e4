#include "os/error.h"

#include <stdarg.h>
#include <stdio.h>

static _Thread_local struct mp_error_text last_error;

millpond_status mp_fail(millpond_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(last_error.text, sizeof last_error.text, format, arguments);
    va_end(arguments);
    return status;
}

millpond_status mp_fail_host_memory(void)
{
    return mp_fail(MILLPOND_ERROR_HOST_MEMORY, "no host memory is left for the pool's bookkeeping");
}

millpond_status mp_fail_not_ours(const void *ptr, const char *verb)
{
    return mp_fail(MILLPOND_ERROR_INVALID_POINTER,
                   "cannot %s %p: it is not from Millpond, or its memory has gone with a trim or "
                   "with its context",
                   verb, ptr);
}

millpond_status mp_fail_freed(const void *ptr, const char *verb)
{
    return mp_fail(MILLPOND_ERROR_INVALID_POINTER, "cannot %s %p: it was already freed", verb, ptr);
}

millpond_status mp_fail_interior(const void *ptr, uint64_t block, const char *verb)
{
    return mp_fail(MILLPOND_ERROR_INVALID_POINTER,
                   "cannot %s %p: it points %llu bytes inside the block at %p", verb, ptr,
                   (unsigned long long)((uintptr_t)ptr - block), (void *)(uintptr_t)block);
}

struct mp_error_text mp_error_save(void)
{
    return last_error;
}

void mp_error_restore(const struct mp_error_text *saved)
{
    last_error = *saved;
}

const char *millpond_last_error(void)
{
    return last_error.text;
}
