/*
 * Watching one call of the program's: begin a watch, make the call, and end the watch with what the
 * call did. While nothing is recorded, and inside another watched call, a watch is off and costs a
 * test.
 */
#ifndef MILLPOND_RECORD_WATCH_H
#define MILLPOND_RECORD_WATCH_H

#include "os/compiler.h"
#include "record/file.h"
#include "record/sink.h"

struct mp_watch {
    /* NULL if the watch is off. */
    const struct mp_sink *sink;
    bool changes_memory;
    struct mp_call_stamp call;
};

static inline bool mp_is_recording(void)
{
    return MP_UNLIKELY(atomic_load_explicit(&mp_sink, memory_order_acquire) != NULL);
}

/* In place of a stream. */
#define MP_NO_STREAM MILLPOND_ANY_STREAM

struct mp_watch mp_watch_start(CUstream stream, bool changes_memory);

static inline struct mp_watch mp_watch_call(CUstream stream)
{
    return mp_is_recording() ? mp_watch_start(stream, false) : (struct mp_watch){0};
}

/* For a call that may change what a device has in use. */
static inline struct mp_watch mp_watch_memory(CUstream stream)
{
    return mp_is_recording() ? mp_watch_start(stream, true) : (struct mp_watch){0};
}

/*
 * Notes that the call has returned, and says whether the watch is on. If so, one of the rest ends
 * it.
 */
bool mp_watch_stop(struct mp_watch *watch);

/* With no record. */
void mp_watch_end(struct mp_watch *watch);

struct mp_block_note {
    enum mp_memory_kind kind;
    /* 0 if the call ran out of memory. */
    uint64_t address;
    uint64_t bytes;
    /* 0 if it is `bytes`. */
    uint64_t size;
    uint16_t flags;
    /* NULL for the current one. */
    CUcontext context;
    /* The call took nothing from the driver, so a reading would show nothing new. */
    bool is_reused;
    /* If it is not the context's. */
    const int *device;
};

void mp_watch_allocation(struct mp_watch *watch, struct mp_block_note block);

/* `type` is MP_RECORD_FREE or MP_RECORD_RETAIN. */
void mp_watch_owner(struct mp_watch *watch, enum mp_record_type type, uint64_t address);

/* `type` is MP_RECORD_WAIT or MP_RECORD_EVENT. */
void mp_watch_wait(struct mp_watch *watch, enum mp_record_type type, unsigned kind,
                   uint64_t object);

void mp_watch_copy(struct mp_watch *watch, enum mp_copy_kind kind, uint64_t bytes, uint64_t rows,
                   uint32_t flags);

/* These two end no watch, but need one that is on. */

/* Writes it if it is a first launch, or was slow. */
void mp_watch_launch(struct mp_watch *watch, enum mp_launch_kind kind, bool is_first);

void mp_watch_pool(const struct mp_watch *watch, struct mp_pool_record record,
                   enum mp_memory_kind kind);

#endif
