/* Faults in the device pool. */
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

SWEEP_LIBRARY(pool_slabs, .play = grow_and_shrink, .variable = "MILLPOND_SHAREABLE=1",
              .extras = EVERY_FAULT)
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
