/* Adding and giving up the owners of a host block. */
#ifndef MILLPOND_HOST_OWNERS_H
#define MILLPOND_HOST_OWNERS_H

#include "millpond.h"

#include <stdbool.h>

/* Whether `ptr` lies in memory that the host pool holds. */
bool mp_host_holds(const void *ptr);

millpond_status mp_host_retain(void *ptr);
millpond_status mp_host_free(void *ptr, millpond_stream stream);

#endif
