/* Contexts. A primary context keeps its handle for ever, and gets a new id each time it starts. */
#ifndef MILLPOND_EMULATOR_CONTEXT_H
#define MILLPOND_EMULATOR_CONTEXT_H

#include "clock.h"
#include "profile.h"
#include "table.h"

struct context {
    struct object object;
    /* 0 while the context is not active. */
    _Atomic uint64_t id;
    _Atomic(struct stream *) legacy_stream;
    /* How many of its blocking streams are capturing. */
    atomic_int blocking_captures;
    /* Immutable. */
    CUdevice device;
    bool is_primary;

    /* Whose plain allocations its work may use. */
    bool peers[DEVICE_LIMIT];
    struct list streams;
    /* The work of streams that are gone: of all, and of the blocking ones. */
    struct clock orphans;
    struct clock blocking_orphans;
};

/* These two find an active context, and need no lock. */
CUresult context_find(CUcontext handle, struct context **context);
CUresult context_current(struct context **context);

/* Waits for all work queued in the context. Lets go of the lock meanwhile. */
void context_wait(const struct context *context);

/* The table of contexts is context.c's, and their beginning and end are lifetime.c's. */
extern struct table context_table;

void context_push(CUcontext handle);

#endif
