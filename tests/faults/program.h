/* A program under the drop-in, whose hooks it calls by name. Every other call is the emulator's. */
#ifndef MILLPOND_TESTS_FAULTS_PROGRAM_H
#define MILLPOND_TESTS_FAULTS_PROGRAM_H

/* Allocates and frees device and pinned memory, so that the cache misses, hits and sheds. */
void program_allocate(void);
void program_copy(void);

/* Expects the blocks intact, the cache usable, and once all is freed nothing leaked. */
void program_recover(void);

#endif
