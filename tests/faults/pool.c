/* Faults in the device pool. */
#include "fault.h"
#include "steps.h"

static void trim(void)
{
    attempt(millpond_trim(0, 0));
}

static void grow_and_shrink(void)
{
    fixture_enter_context();
    CUstream stream = stream_new();
    take(MP_KIB, stream);
    give(take(5 * MP_MIB, stream), stream);
    trim();
}

SWEEP_LIBRARY(pool_pages, .play = grow_and_shrink, .extras = EVERY_FAULT)
SWEEP_LIBRARY(pool_pages_for_peers, .play = grow_and_shrink, .profile = "multi")
SWEEP_LIBRARY(pool_slabs, .play = grow_and_shrink, .variable = "MILLPOND_SHAREABLE=1",
              .extras = EVERY_FAULT)

/* At the limit, the last block can only be made of the pages on both sides of a live one. */
static void move_pages(void)
{
    fixture_enter_context();
    CUstream stream = stream_new();
    struct holding *below = take(2 * MP_MIB, stream);
    take(2 * MP_MIB, stream);
    struct holding *above = take(2 * MP_MIB, stream);
    keep_busy(stream);
    give(below, stream);
    give(above, stream);
    give(take(4 * MP_MIB, stream), stream);
    expect(fault_has_struck() || stats().page_moves > 0, "no page has moved");
    trim();
}

/* Each block fills the limit, so each stream must wait for the one before it. */
static void take_turns(void)
{
    fixture_enter_context();
    CUstream streams[] = {stream_new(), stream_new()};
    keep_busy(streams[0]);
    give(take(2 * MP_MIB, streams[0]), streams[0]);
    give(take(2 * MP_MIB, streams[1]), streams[1]);
    give(take(2 * MP_MIB, MILLPOND_ANY_STREAM), MILLPOND_ANY_STREAM);
}

SWEEP_LIBRARY(pool_moves, .play = move_pages, .variable = "MILLPOND_LIMIT=6M",
              .extras = EVERY_FAULT)
SWEEP_LIBRARY(pool_limit, .play = take_turns, .variable = "MILLPOND_LIMIT=2M")

static void share_among_streams(void)
{
    fixture_enter_context();
    CUstream streams[] = {stream_new(), stream_new()};
    keep_busy(streams[0]);
    struct holding *shared = take(MP_MIB, streams[0]);
    add_owner(shared);
    stream_follow(streams[1], streams[0]);
    bool has_two_owners = shared->owners == 2;
    give(shared, streams[1]);
    if (has_two_owners)
        give(shared, streams[0]);
    take(2 * MP_MIB, streams[1]);
}

SWEEP_LIBRARY(pool_owners, .play = share_among_streams)
SWEEP_LIBRARY(pool_without_ids, .play = share_among_streams, .profile = "cuda11")
SWEEP_LIBRARY(pool_without_stream_contexts, .play = grow_and_shrink, .profile = "tegra")

/* Blocks this large fill a batch at once. */
static void use_any_stream(void)
{
    fixture_enter_context();
    keep_busy(NULL);
    give(take(16 * MP_MIB, MILLPOND_ANY_STREAM), MILLPOND_ANY_STREAM);
    give(take(MP_KIB, MILLPOND_ANY_STREAM), MILLPOND_ANY_STREAM);
    trim();
}

SWEEP_LIBRARY(pool_any_stream, .play = use_any_stream, .variable = "MILLPOND_SHAREABLE=1")
SWEEP_LIBRARY(pool_any_stream_on_an_old_driver, .play = use_any_stream, .profile = "old")

static void capture(void)
{
    fixture_enter_context();
    CUstream stream = stream_new();
    capture_begin(stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
    struct holding *scratch = take(MP_MIB, stream);
    /* Samples cannot be read back from a graph, but the emulator sees a race with it. */
    scratch->has_pattern = false;
    give(scratch, stream);
    struct graph graph = capture_end(stream);
    take(MP_MIB, NULL);
    graph_launch(&graph, stream);
    graph_delete(&graph);
}

SWEEP_LIBRARY(pool_capture, .play = capture)

/* The second context's stream is named from the first, whose idle memory it needs. */
static void share_a_limit_among_contexts(void)
{
    fixture_enter_context();
    CUcontext other = context_new(0);
    use_context(other);
    CUstream stream = stream_new();
    use_context(primary_context);
    struct holding *first = take(2 * MP_MIB, NULL);
    give(first, NULL);
    if (first->owners == 0)
        give(take_blank(2 * MP_MIB, stream), stream);
}

SWEEP_LIBRARY(pool_contexts, .play = share_a_limit_among_contexts, .variable = "MILLPOND_LIMIT=2M")

/* The pool asks for the free memory before it grows, which leaves a neighbour time to take it. */
static void reserve(void)
{
    fixture_enter_context();
    attempt(millpond_reserve(4 * MP_MIB, NULL));
    take(MP_MIB, NULL);
    millpond_options options = {.size = sizeof options, .limit_bytes = 2 * MP_MIB};
    attempt(millpond_set_options(0, &options));
}

SWEEP_LIBRARY(pool_reserve, .play = reserve, .extras = WITH_NEIGHBOUR)

static void call_before_all_else(void)
{
    take_blank(MP_KIB, NULL);
    fixture_enter_context();
}

SWEEP_LIBRARY(pool_first_call, .play = call_before_all_else)
