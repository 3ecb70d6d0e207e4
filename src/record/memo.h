/* Numbers remembered under keys of 64 bits, for as long as the process lasts. The caller locks. */
#ifndef MILLPOND_RECORD_MEMO_H
#define MILLPOND_RECORD_MEMO_H

#include "heap/tree.h"

#include <stdbool.h>
#include <stddef.h>

/* All zero is empty. */
struct mp_memo {
    struct mp_node *root;
};

/* 0 if the key is new. */
uint64_t mp_memo_find(const struct mp_memo *memo, uint64_t key);

/* The key is new. False if host memory has run out. */
bool mp_memo_add(struct mp_memo *memo, uint64_t key, uint64_t number);

/* A key for longer data. Among a million, two share one with a chance of 3 in 100 million. */
uint64_t mp_memo_key(const void *data, size_t bytes);

#endif
