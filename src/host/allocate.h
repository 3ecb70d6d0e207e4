/* One attempt at a host block, which waits for the GPU only before it would fail. */
#ifndef MILLPOND_HOST_ALLOCATE_H
#define MILLPOND_HOST_ALLOCATE_H

#include "millpond.h"

/* `bytes` is not 0, and `use` is valid. */
millpond_status mp_host_allocate(void **ptr, uint64_t bytes, millpond_host_use use);

#endif
