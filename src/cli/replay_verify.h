/* A pass that proves each block to be its owner's alone. */
#ifndef MILLPOND_CLI_REPLAY_VERIFY_H
#define MILLPOND_CLI_REPLAY_VERIFY_H

#include "cli/device.h"
#include "cli/replay_pass.h"

/*
 * Checks that blocks are aligned, that live ones never overlap, that each keeps the pattern
 * written to it and, on the emulator, that the pass had no race. *outcome must be zeroed.
 */
bool mp_verify(const struct mp_trace *trace, const struct mp_allocator *allocator,
               const struct mp_device *device, struct mp_outcome *outcome);

#endif
