/*
 * `millpond run --check`. Nothing is cached. A block is still a whole driver allocation, so it has
 * a guard only behind it. `caller` is where the hook returns to.
 */
#ifndef MILLPOND_DROPIN_CHECKED_H
#define MILLPOND_DROPIN_CHECKED_H

#include "check/check.h"

/* The driver is open. */
void mp_dropin_start_checking(void);

/* Admits a new allocation of mp_guarded_size(bytes), or else frees it and returns false. */
bool mp_dropin_admit(uint64_t address, uint64_t bytes, bool is_host, const void *caller);

/* Returns false if the free is the driver's business. */
bool mp_dropin_free_checked(uint64_t address, bool is_host, const void *caller, CUresult *result);

/* Before a stream-ordered free. Returns what to give the driver, which refuses a second free. */
uint64_t mp_dropin_stop_checking(uint64_t address, const void *caller);

/* Before a context, or with NULL the device's primary one, may end. */
void mp_dropin_inspect(CUcontext context, int device);

#endif
