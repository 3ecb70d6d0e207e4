/* The last steps before a request fails for want of memory. */
#ifndef MILLPOND_POOL_RETRY_H
#define MILLPOND_POOL_RETRY_H

#include <stdbool.h>
#include <stdint.h>

/* Empties the quarantine, or else calls the callback and counts that. No lock may be held. */
bool mp_is_worth_retrying(int device, uint64_t bytes, unsigned *callbacks);

#endif
