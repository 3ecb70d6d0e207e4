/* An allocation that the quick path could not serve. */
#ifndef MILLPOND_POOL_ALLOCATE_H
#define MILLPOND_POOL_ALLOCATE_H

#include "millpond.h"

/* The library has started, and `bytes` is not 0. A failure leaves *ptr alone. */
millpond_status mp_allocate(void **ptr, uint64_t bytes, millpond_stream stream);

#endif
