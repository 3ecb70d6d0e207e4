/* The public structs, which start with their size so that later releases can add fields. */
#ifndef MILLPOND_POOL_STRUCTS_H
#define MILLPOND_POOL_STRUCTS_H

#include "millpond.h"

/* Checks a struct that a caller passed, by the size that it starts with. */
millpond_status mp_struct_validate(const void *given, const char *name);

/* Fills as much of a caller's struct as both sides know, and zeroes the rest. Its size stays. */
void mp_struct_fill(void *given, const void *ours, size_t our_size);

#endif
