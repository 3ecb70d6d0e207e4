/* The last steps before a request fails for want of memory. */
#ifndef MILLPOND_POOL_RETRY_H
#define MILLPOND_POOL_RETRY_H

#include <stdbool.h>
#include <stdint.h>

/* Of one request. It starts as zero. */
struct mp_retries {
    unsigned flushes;
    unsigned callbacks;
};

/* Empties the quarantine, or else calls the callback. No lock may be held. */
bool mp_is_worth_retrying(int device, uint64_t bytes, struct mp_retries *retries);

#endif
