/* Everything that a program can ask about an address, told without naming one. */
#ifndef MILLPOND_TESTS_DROPIN_QUERIES_H
#define MILLPOND_TESTS_DROPIN_QUERIES_H

#include "program.h"

/* What the answers are compared with: the block as it was allocated. */
struct origin {
    CUdeviceptr base;
    CUcontext context;
    unsigned long long id;
    /* A cache may give up a block whose id is known, so most blocks are spared the question. */
    bool asks_id;
};

void show_queries(const struct origin *origin, CUdeviceptr address);

#endif
