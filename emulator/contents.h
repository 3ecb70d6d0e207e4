/*
 * The bytes of a piece of device memory, as a set of extents. A fill costs one extent whatever
 * its size, and what was never written costs nothing and reads as zeros.
 */
#ifndef MILLPOND_EMULATOR_CONTENTS_H
#define MILLPOND_EMULATOR_CONTENTS_H

#include "ranges.h"

/* The byte at offset n becomes byte n % 4 of `pattern`. */
void contents_fill(struct ranges *contents, uint64_t offset, uint32_t pattern, uint64_t bytes);

void contents_write(struct ranges *contents, uint64_t offset, const void *source, uint64_t bytes);
void contents_read(const struct ranges *contents, uint64_t offset, void *target, uint64_t bytes);

/* The two may overlap. */
void contents_copy(struct ranges *target, uint64_t target_offset, const struct ranges *source,
                   uint64_t source_offset, uint64_t bytes);

void contents_clear(struct ranges *contents);

/* Writes to host memory what a fill with `pattern` leaves from `offset` on. */
void pattern_expand(void *target, uint64_t offset, uint32_t pattern, uint64_t bytes);

#endif
