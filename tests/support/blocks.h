/* Blocks that carry a pattern, so that a block handed out too early shows as wrong bytes. */
#ifndef MILLPOND_TESTS_BLOCKS_H
#define MILLPOND_TESTS_BLOCKS_H

#include "support/driver.h"

struct block {
    void *ptr;
    size_t bytes;
    unsigned char pattern;
};

#define block_new(bytes, stream) block_new_at(__FILE__, __LINE__, bytes, stream)
struct block block_new_at(const char *file, int line, size_t bytes, CUstream stream);
#define block_free(block, stream) expect_ok(millpond_free((block).ptr, stream))

/* Queues the writing of a new pattern. */
void block_fill(struct block *block, CUstream stream);

/*
 * Queues the reading of samples, which patterns_verify compares. The stream's context is current.
 */
#define block_check(block, stream) block_check_at(__FILE__, __LINE__, block, stream)
void block_check_at(const char *file, int line, const struct block *block, CUstream stream);

/* Fills the block, and behind the gate checks it and fills it again. */
#define block_use_slowly(block, stream) block_use_slowly_at(__FILE__, __LINE__, block, stream)
void block_use_slowly_at(const char *file, int line, struct block *block, CUstream stream);

/* Allocates, fills, checks and frees, all on one stream. Returns where the block was. */
#define block_cycle(bytes, stream) block_cycle_at(__FILE__, __LINE__, bytes, stream)
struct block block_cycle_at(const char *file, int line, size_t bytes, CUstream stream);

bool blocks_overlap(struct block a, struct block b);

void patterns_create(void);

/* Waits for this thread's checks and compares them. A thread with too many does so unasked. */
void patterns_verify(void);

/* Opens the gate and verifies this thread's checks. */
void settle(void);

#endif
