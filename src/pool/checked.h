/* The public calls in checking mode. `caller` is where the program's call returns to. */
#ifndef MILLPOND_POOL_CHECKED_H
#define MILLPOND_POOL_CHECKED_H

#include "check/check.h"

/* Obeys MILLPOND_CHECK. The driver is open. */
millpond_status mp_start_checking(void);

millpond_status mp_checked_malloc(void **ptr, uint64_t bytes, millpond_stream stream,
                                  const void *caller);
millpond_status mp_checked_host_malloc(void **ptr, uint64_t bytes, millpond_host_use use,
                                       const void *caller);
millpond_status mp_checked_free(void *ptr, millpond_stream stream, const void *caller);
millpond_status mp_checked_host_free(void *ptr, millpond_stream stream, const void *caller);
millpond_status mp_checked_retain(void *ptr);
millpond_status mp_checked_locate(const void *ptr, void **base, size_t *offset);

#endif
