/* Faults in the checking mode. */
#include "steps.h"

static void use_device_blocks(void)
{
    fixture_enter_context();
    CUstream stream = stream_new();
    take(MP_KIB, stream);
    give(take(MP_KIB, stream), stream);
    attempt(millpond_trim(0, 0));
}

static void use_host_blocks(void)
{
    fixture_enter_context();
    give(take_host(MP_KIB, MILLPOND_HOST_READ_WRITE), stream_new());
    attempt(millpond_trim(MILLPOND_HOST, 0));
}

SWEEP_LIBRARY(check_pool, .play = use_device_blocks, .variable = "MILLPOND_CHECK=1")
SWEEP_LIBRARY(check_host, .play = use_host_blocks, .variable = "MILLPOND_CHECK=1")
