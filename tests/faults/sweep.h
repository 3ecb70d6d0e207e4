/*
 * Plays a scenario with a fault at its first chance, then at its second, and so on until the
 * scenario ends before the fault. Each run is a new process, since much happens only once in one.
 * MILLPOND_TEST_STRIDE=n takes every nth chance only.
 */
#ifndef MILLPOND_TESTS_FAULTS_SWEEP_H
#define MILLPOND_TESTS_FAULTS_SWEEP_H

#include "support/streams.h"

#define BUSY_MILLISECONDS 3

/* Every sweep fails driver calls and host allocations. These faults come on top. */
enum {
    WITH_NEIGHBOUR = 1,
    WITH_STICKY_ERROR = 2,
    EVERY_FAULT = WITH_NEIGHBOUR | WITH_STICKY_ERROR
};

struct scenario {
    /* The emulator's, or NULL for the default one. */
    const char *profile;
    /* One "NAME=value" for the environment, or NULL. */
    const char *variable;
    unsigned extras;
    void (*play)(void);
    /* Follows once the fault is lifted. */
    void (*recover)(void);
    /* Follows in the parent, once the run has exited. May be NULL. */
    void (*inspect)(void);
};

void sweep(struct scenario scenario);

/* Keeps the stream busy for a moment, so that what it frees stays pending. */
static inline void keep_busy(CUstream stream)
{
    gate_hold(stream);
    gatekeeper_start(BUSY_MILLISECONDS);
}

#define SWEEP(name, ...)                                                                           \
    TEST_ALONE(sweep_##name)                                                                       \
    {                                                                                              \
        sweep((struct scenario){__VA_ARGS__});                                                     \
    }

#endif
