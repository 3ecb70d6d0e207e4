/*
 * The one fault of a run. It counts and strikes only between fault_begin and fault_end, which
 * surround each call to the product, so the test's own calls to the driver always work.
 */
#ifndef MILLPOND_TESTS_FAULTS_FAULT_H
#define MILLPOND_TESTS_FAULTS_FAULT_H

#include "support/driver.h"

#define GENERIC_ERROR CUDA_ERROR_UNKNOWN
/* CUDA_ERROR_ILLEGAL_ADDRESS, which only a reset of the context cures. */
#define STICKY_ERROR ((CUresult)700)

enum fault_source {
    /* The Nth driver call fails. */
    FAULT_DRIVER,
    /* The Nth host allocation, mapping or start of a thread fails. */
    FAULT_HOST,
    /* Another process takes all free memory before the Nth call that needs or asks about it. */
    FAULT_NEIGHBOUR
};

struct fault {
    const char *name;
    enum fault_source source;
    CUresult result;
    bool is_lasting;
    uint64_t nth;
};

extern struct fault fault;

void fault_plan(struct fault planned);
void fault_begin(void);
/* Returns whether the fault was at work since fault_begin. */
bool fault_end(void);
/* For good. */
void fault_lift(void);
bool fault_has_struck(void);

/* The most streams, events or user objects that the driver can have refused to take back. */
uint64_t fault_refused_returns(const char *symbol);

/* What the other process holds. */
uint64_t fault_stolen_bytes(void);

#endif
