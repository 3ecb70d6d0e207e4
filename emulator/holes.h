/* Free addresses, handed out lowest first, so that a freed address soon comes back. */
#ifndef MILLPOND_EMULATOR_HOLES_H
#define MILLPOND_EMULATOR_HOLES_H

#include "ranges.h"

/* Returns the start of `bytes` aligned addresses, or 0 if no hole has room. */
uint64_t holes_take(struct ranges *holes, uint64_t bytes, uint64_t alignment);

/* Takes exactly these addresses, if all are free. */
bool holes_take_at(struct ranges *holes, uint64_t start, uint64_t bytes);

void holes_give(struct ranges *holes, uint64_t start, uint64_t bytes);

#endif
