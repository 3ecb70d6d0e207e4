/* A driver call that runs out of memory empties the cache and is made again. */
#ifndef MILLPOND_DROPIN_RETRY_H
#define MILLPOND_DROPIN_RETRY_H

#include "dropin/real.h"

#include <stdbool.h>

/* Empties every cache, and says whether to try again. *attempts starts at 0. */
bool mp_make_room(unsigned *attempts);

static inline bool mp_should_retry(CUresult result, unsigned *attempts)
{
    return result == CUDA_ERROR_OUT_OF_MEMORY && mp_make_room(attempts);
}

/* A statement that makes the program's own call, and leaves what it gave in `result`. */
#define MP_RETRYING(result, symbol, ...)                                                           \
    for (unsigned attempts_ = 0;                                                                   \
         mp_should_retry((result) = MP_REAL(symbol, __VA_ARGS__), &attempts_);)                    \
    continue

#endif
