/*
 * The host memory and threads of all that is linked into this program, by the linker's --wrap. The
 * emulator is a shared library, so its own are neither seen nor refused.
 */
#ifndef MILLPOND_TESTS_FAULTS_ALLOCATIONS_H
#define MILLPOND_TESTS_FAULTS_ALLOCATIONS_H

#include <stdbool.h>
#include <stdint.h>

/* From now on allocations are noted, and fail whenever `refuses` says so. Any thread may ask it. */
void allocations_watch(bool (*refuses)(void));

/* The bytes of noted allocations that no chain of pointers from a static variable leads to. */
uint64_t allocations_lost_bytes(void);

/* The private memory that has been mapped and not unmapped. */
uint64_t allocations_mapped_bytes(void);

#endif
