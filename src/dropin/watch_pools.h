/* What the driver's own pools hold, which changes when they grow, at a wait and at a trim. */
#ifndef MILLPOND_DROPIN_WATCH_POOLS_H
#define MILLPOND_DROPIN_WATCH_POOLS_H

#include "record/watch.h"

/* Writes what has changed, and says whether anything has. The watch is on. */
bool mp_note_driver_pools(const struct mp_watch *watch);

#endif
