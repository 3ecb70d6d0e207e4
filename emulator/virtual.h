/* What the rest of the emulator may know of virtual memory. */
#ifndef MILLPOND_EMULATOR_VIRTUAL_H
#define MILLPOND_EMULATOR_VIRTUAL_H

#include "ranges.h"

/* The reservation that holds `address`, or NULL. */
const struct range *reservation_at(uint64_t address);

#endif
