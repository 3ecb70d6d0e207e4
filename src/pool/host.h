/* The calls on host memory, with their arguments checked and without the checking mode. */
#ifndef MILLPOND_POOL_HOST_H
#define MILLPOND_POOL_HOST_H

#include "millpond.h"

/* The library has started. */
millpond_status mp_allocate_host(void **ptr, uint64_t bytes, millpond_host_use use);
millpond_status mp_free_host(void *ptr, millpond_stream stream);

#endif
