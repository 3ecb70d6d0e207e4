/* The text of each thread's last error. */
#ifndef MILLPOND_OS_ERROR_H
#define MILLPOND_OS_ERROR_H

#include "millpond.h"
#include "os/compiler.h"

/* Formats the cause and returns `status`. */
MP_COLD MP_PRINTF(2, 3) millpond_status mp_fail(millpond_status status, const char *format, ...);

MP_COLD millpond_status mp_fail_host_memory(void);

/* What can be wrong with a pointer that a call wanted to `verb`. */
MP_COLD millpond_status mp_fail_not_ours(const void *ptr, const char *verb);
MP_COLD millpond_status mp_fail_freed(const void *ptr, const char *verb);
MP_COLD millpond_status mp_fail_interior(const void *ptr, uint64_t block, const char *verb);

struct mp_error_text {
    char text[512];
};

/* For when code that is not ours runs between a failure and its return. */
struct mp_error_text mp_error_save(void);
void mp_error_restore(const struct mp_error_text *saved);

#endif
