/*
 * What keeps our own driver calls from meeting the program's captures, and the end of its contexts.
 * Each gate is a pair of counters: one side raises its own and then looks at the
 * other's, so at least one of them sees the other.
 */
#ifndef MILLPOND_DROPIN_GATES_H
#define MILLPOND_DROPIN_GATES_H

#include "dropin/cache.h"
#include "order/stream.h"

/* While any capture is in progress, allocations and frees go to the driver. */
bool mp_is_capturing(void);

/* Around a context-wide call, which would destroy a capture. False if one is in progress. */
bool mp_wide_call_begin(struct mp_cache *cache);
void mp_wide_call_end(struct mp_cache *cache);

/* For work in a context that the program has not given us, and so is free to destroy. */
struct mp_visit {
    int device;
    struct mp_relaxation relaxation;
};

/* Makes the context current, in relaxed capture mode. False if it is dead, or may be dying. */
bool mp_visit_begin(struct mp_visit *visit, struct mp_context *context);
void mp_visit_end(struct mp_visit *visit);

#endif
