/* A free that the quick path could not finish. */
#ifndef MILLPOND_POOL_FREE_H
#define MILLPOND_POOL_FREE_H

#include "millpond.h"

/* `ptr` is not NULL. */
millpond_status mp_free(void *ptr, millpond_stream stream);

/* Records the fence that a free on the quick path found to be due. */
void mp_fence_after_free(millpond_stream stream);

#endif
