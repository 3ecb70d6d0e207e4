/* Runs work in the order that its clocks demand, and lets the host wait for it. */
#ifndef MILLPOND_EMULATOR_QUEUE_H
#define MILLPOND_EMULATOR_QUEUE_H

#include "lanes.h"
#include "work.h"

/*
 * Queues checked work on `lane`, to run after all of `clock`, and adds it to `clock`. The clock
 * must cover the lane's earlier work.
 */
void queue_submit(struct lane *lane, struct clock *clock, const struct work *work);

/* CUDA_ERROR_NOT_READY, or else the host learns that all of `clock` is done. */
CUresult queue_query(const struct clock *clock);

/* Waits for all of `clock`. Lets go of the lock meanwhile, so any object may be gone afterwards. */
void queue_wait(const struct clock *clock);

#endif
