/* The validator of the host pools, for tests. */
#ifndef MILLPOND_HOST_VALIDATE_H
#define MILLPOND_HOST_VALIDATE_H

/* Returns NULL, or the invariant that is broken. */
const char *mp_host_validate(void);

#endif
