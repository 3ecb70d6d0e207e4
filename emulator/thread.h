/* What the driver keeps for each thread. Only its own thread touches it. */
#ifndef MILLPOND_EMULATOR_THREAD_H
#define MILLPOND_EMULATOR_THREAD_H

#include "base.h"

enum {
    VIOLATION_TEXT_BYTES = 256
};

struct own_stream {
    struct context *context;
    /* The stream died with its context unless the context still has this id. */
    uint64_t context_id;
    struct stream *stream;
};

struct thread {
    /* Unique for the life of the process. */
    uint64_t number;
    /* The driver call in progress, for reports. */
    const char *call;
    /* Whether this thread runs host functions and user-object destructors. */
    bool is_worker;
    CUstreamCaptureMode capture_mode;

    /* The last is current. */
    CUcontext *contexts;
    size_t context_count;
    size_t context_capacity;

    /* What CU_STREAM_PER_THREAD means in each context. */
    struct own_stream *streams;
    size_t stream_count;
    size_t stream_capacity;

    char violation[VIOLATION_TEXT_BYTES];
};

struct thread *this_thread(void);

#endif
