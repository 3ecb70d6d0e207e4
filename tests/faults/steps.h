/*
 * The steps of a scenario for the library. Each succeeds or fails clearly, and leaves the accounts
 * exact. A step on a block that was refused does nothing, and a block whose free was refused stays
 * until library_recover.
 */
#ifndef MILLPOND_TESTS_FAULTS_STEPS_H
#define MILLPOND_TESTS_FAULTS_STEPS_H

#include "support/suite.h"
#include "sweep.h"

struct holding {
    struct block block;
    bool is_host;
    bool has_pattern;
    unsigned owners;
};

/* Makes a call to the library under the fault, and is true if that succeeded. */
#define attempt(call) (attempt_begin(), attempt_end(#call, call))
void attempt_begin(void);
bool attempt_end(const char *call, millpond_status status);

/* The block is left as it comes. */
struct holding *take_blank(size_t bytes, CUstream stream);
/* These give the block a pattern. */
struct holding *take(size_t bytes, CUstream stream);
struct holding *take_host(size_t bytes, millpond_host_use use);

void add_owner(struct holding *holding);
/* Checks the pattern, and frees the block for one owner. */
void give(struct holding *holding, CUstream stream);

/* Expects the blocks intact, the library usable, and once all is freed nothing leaked. */
void library_recover(void);

#define SWEEP_LIBRARY(name, ...) SWEEP(name, __VA_ARGS__, .recover = library_recover)

#endif
