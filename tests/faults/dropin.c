/* Faults under the drop-in. The program must see the driver's own error, or none. */
#include "dropin/contract.h"
#include "program.h"
#include "sweep.h"

#include <stdlib.h>

#define SWEEP_DROPIN(name, ...) SWEEP(dropin_##name, __VA_ARGS__, .recover = program_recover)

SWEEP_DROPIN(waiting, .play = program_allocate, .extras = EVERY_FAULT)
SWEEP_DROPIN(no_wait, .play = program_allocate, .variable = MP_RUN_NO_WAIT "=1",
             .extras = EVERY_FAULT)
SWEEP_DROPIN(limit, .play = program_allocate, .variable = MP_RUN_LIMIT "=2097152")
SWEEP_DROPIN(old_driver, .play = program_allocate, .profile = "old",
             .variable = MP_RUN_NO_WAIT "=1")
SWEEP_DROPIN(plain_copy, .play = program_copy)

static void copy_with_small_buffers(void)
{
    setenv("MILLPOND_HOST_LIMIT", "1M", 1);
    program_copy();
}

SWEEP_DROPIN(fast_copy, .play = copy_with_small_buffers, .variable = MP_RUN_FAST_COPY "=1")
