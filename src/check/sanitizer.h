/* Tells compute-sanitizer, through NVTX, which parts of a driver allocation the program has. */
#ifndef MILLPOND_CHECK_SANITIZER_H
#define MILLPOND_CHECK_SANITIZER_H

#include "check/check.h"

/*
 * False if no tool listens. Otherwise only the body of this device block may be touched, by us too,
 * until it is withdrawn. The books are locked, and the block's context is current.
 */
bool mp_sanitizer_describe(const struct mp_extent *extent);

void mp_sanitizer_withdraw(const struct mp_extent *extent);

#endif
