/*
 * Streams, the gate that keeps them busy, and captures.
 *
 * A stream held at the gate stays busy until the host opens it, so no test depends on how long
 * work takes. On a real GPU a held stream can hold up others: while the gate is closed, never
 * wait for any stream, and queue no more than a few hundred operations.
 */
#ifndef MILLPOND_TESTS_STREAMS_H
#define MILLPOND_TESTS_STREAMS_H

#include "support/driver.h"

/* Non-blocking, and of the test's age. The fixture destroys those that are left. */
CUstream stream_new(void);
/* One that the legacy stream waits for. */
CUstream stream_new_blocking(void);
void stream_delete(CUstream stream);
void streams_destroy_all(void);
void streams_set_age(enum test_kind kind);

/* Frees on the stream until its frees no longer all fence. */
void stream_mature(CUstream stream);
void stream_finish(CUstream stream);
/* Orders `later` after all that is queued on `earlier`, which is in the current context. */
void stream_follow(CUstream later, CUstream earlier);
bool stream_is_busy(CUstream stream);

/* Recorded behind all that is queued on the stream. The caller destroys it. */
CUevent event_after(CUstream stream);

void gate_create(void);
void gate_hold(CUstream stream);
/* Lets through every stream that is held now. */
void gate_open(void);
/* For calls that may wait: until gatekeeper_stop, a thread opens the gate at this interval. */
void gatekeeper_start(unsigned milliseconds);
void gatekeeper_stop(void);

struct graph {
    CUgraph graph;
    CUgraphExec executable;
};

bool can_capture(void);
bool can_launch_graphs(void);
/* Whether something was captured on a driver that cannot tell when a graph is gone. */
bool graphs_hold_memory_for_ever(void);

void capture_begin(CUstream stream, CUstreamCaptureMode mode);
/* Expects the capture to be valid. */
struct graph capture_end(CUstream stream);
void graph_launch(struct graph *graph, CUstream stream);
void graph_delete(struct graph *graph);

#endif
