/* What the hash tables share. */
#ifndef MILLPOND_TRACE_HASH_H
#define MILLPOND_TRACE_HASH_H

#include <stdint.h>
#include <time.h>

/* 2^64 divided by the golden ratio. */
#define MP_SCRAMBLE 0x9E3779B97F4A7C15U

/* Keys come from files, and no file must be able to make them all collide. */
static inline uint64_t mp_hash_seed(const void *table)
{
    return ((uintptr_t)table + (uint64_t)time(NULL)) * MP_SCRAMBLE;
}

#endif
