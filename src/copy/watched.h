/* A copy's record. */
#ifndef MILLPOND_COPY_WATCHED_H
#define MILLPOND_COPY_WATCHED_H

#include "copy/transfer.h"
#include "record/watch.h"

/*
 * Ends a stopped watch on a copy that succeeded. It adds the flags that the transfer itself shows.
 */
void mp_watch_transfer(struct mp_watch *watch, struct mp_transfer transfer, uint32_t flags);

#endif
