/* A validator of the whole pool, for tests. */
#ifndef MILLPOND_POOL_VALIDATE_H
#define MILLPOND_POOL_VALIDATE_H

/*
 * Checks every invariant of every heap, and the accounts against them. Returns NULL, or the
 * first one that is broken. Safe at any time from any thread; linear in the number of blocks.
 */
const char *mp_validate(void);

#endif
