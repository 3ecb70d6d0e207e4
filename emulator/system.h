/* What differs between Linux and Windows. */
#ifndef MILLPOND_EMULATOR_SYSTEM_H
#define MILLPOND_EMULATOR_SYSTEM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Zeroed pages of the host's, or NULL. */
void *system_map(size_t bytes);
void system_unmap(void *memory, size_t bytes);

bool system_is_mapped(uint64_t start, uint64_t bytes);

/* Starts a thread that nobody joins. Signals are the program's, so it takes none. */
bool system_start_thread(void *(*run)(void *));

/* Sleeps for a millisecond or less. */
void system_nap(void);

/* As pthread_atfork. */
bool system_on_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void));

#endif
