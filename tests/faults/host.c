/* Faults in the host pool. */
#include "steps.h"

static void use_each_kind(void)
{
    fixture_enter_context();
    CUstream stream = stream_new();
    take_host(MP_KIB, MILLPOND_HOST_READ_WRITE);
    give(take_host(MP_KIB, MILLPOND_HOST_UPLOAD_ONLY), stream);
    give(take_host(MP_KIB, MILLPOND_HOST_ZERO_COPY), MILLPOND_ANY_STREAM);
    attempt(millpond_trim(MILLPOND_HOST, 0));
}

SWEEP_LIBRARY(host_kinds, .play = use_each_kind, .extras = WITH_STICKY_ERROR)
SWEEP_LIBRARY(host_without_registration, .play = use_each_kind, .profile = "tegra")

/* Work that writes the block, so that the emulator sees a race if it is reused too early. */
static void write_on(CUstream stream, const struct holding *holding)
{
    if (holding->owners > 0)
        expect_cuda(mp_cuda.memset_8(address_of(holding->block.ptr) + 1, 0, 1, stream));
}

/* Each block fills the limit, so it must wait for all owners of the one before it. */
static void take_turns(void)
{
    fixture_enter_context();
    CUstream streams[] = {stream_new(), stream_new()};
    struct holding *shared = take_host(64 * MP_KIB, MILLPOND_HOST_READ_WRITE);
    keep_busy(streams[0]);
    write_on(streams[0], shared);
    add_owner(shared);
    bool has_two_owners = shared->owners == 2;
    give(shared, streams[0]);
    if (has_two_owners)
        give(shared, MILLPOND_ANY_STREAM);
    if (shared->owners == 0)
        write_on(streams[1], take_host(64 * MP_KIB, MILLPOND_HOST_READ_WRITE));
}

SWEEP_LIBRARY(host_limit, .play = take_turns, .variable = "MILLPOND_HOST_LIMIT=64K")

static void free_in_a_capture(void)
{
    fixture_enter_context();
    CUstream stream = stream_new();
    struct holding *holding = take_host(MP_KIB, MILLPOND_HOST_READ_WRITE);
    capture_begin(stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
    write_on(stream, holding);
    give(holding, stream);
    struct graph graph = capture_end(stream);
    graph_launch(&graph, stream);
    graph_delete(&graph);
}

SWEEP_LIBRARY(host_capture, .play = free_in_a_capture)
