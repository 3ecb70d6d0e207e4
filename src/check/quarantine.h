/* Freed blocks wait here before they go back to their allocator. The books are not locked. */
#ifndef MILLPOND_CHECK_QUARANTINE_H
#define MILLPOND_CHECK_QUARANTINE_H

#include "check/books.h"

/* The block has been noted as freed. This may wait for older ones, to make room. */
void mp_quarantine_add(struct mp_checked *block);

/* Waits for a freed block that is in no list, inspects it, and gives it back. */
CUresult mp_quarantine_release(struct mp_checked *block);

#endif
