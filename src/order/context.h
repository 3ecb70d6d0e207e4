/*
 * One life of a CUDA context. A reset keeps the handle and starts a new life, with a new record.
 * Records are never freed, so a pointer to one is always safe to ask whether it is alive.
 */
#ifndef MILLPOND_ORDER_CONTEXT_H
#define MILLPOND_ORDER_CONTEXT_H

#include "driver/driver.h"
#include "os/list.h"
#include "os/lock.h"

struct mp_context {
    CUcontext handle;
    int device;
    /*
     * The context's id, or the buffer id of `canary`: a pinned byte that dies with the context.
     * It serves where there are no ids, and where the handle itself may be freed.
     */
    unsigned long long id;
    void *canary;
    atomic_bool dead;
    struct mp_context *older;

    /* Guards the rest. It is taken after any other lock. */
    struct mp_lock lock;
    struct mp_event *spare_events;
    /* The captures that have called the library and have a witness, before and after their end. */
    struct mp_link captures;
    struct mp_link ended_captures;
};

/* A shared reference to an event. It is not recorded again until the last reference is gone. */
struct mp_event {
    CUevent handle;
    struct mp_context *context;
    atomic_uint references;
    struct mp_event *next_spare;
};

/* The newest record. The rest follow by `older`. */
struct mp_context *mp_contexts(void);

/* Finds or makes the record of the current context, whose handle is given. */
CUresult mp_context_of_current(CUcontext handle, struct mp_context **context);

/* Device 0's primary context, started if need be. */
CUresult mp_context_default(CUcontext *handle);

/* False once the context is known to have been reset or destroyed. Any context may be current. */
bool mp_context_is_alive(struct mp_context *context);

/* Waits for every context that has a record and is alive. */
CUresult mp_contexts_synchronize(void);

/* The context must be current. */
CUresult mp_event_take(struct mp_context *context, struct mp_event **event);

struct mp_event *mp_event_share(struct mp_event *event);

/* Accepts NULL. */
void mp_event_drop(struct mp_event *event);

#endif
