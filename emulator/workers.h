/* Threads for code that may block: host functions, destructors, and the watch on gates. */
#ifndef MILLPOND_EMULATOR_WORKERS_H
#define MILLPOND_EMULATOR_WORKERS_H

#include "base.h"

struct job {
    /* Runs without the lock. */
    CUhostFn run;
    void *argument;
    /* Runs afterwards, with the lock, unless it is NULL. */
    void (*finish)(void *owner);
    void *owner;
};

/* Every job gets a thread to itself, so one that blocks holds up no other. Needs the lock. */
void workers_start(struct job job);

#endif
