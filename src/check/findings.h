/* What the checking mode prints. The books are locked, which keeps findings apart. */
#ifndef MILLPOND_CHECK_FINDINGS_H
#define MILLPOND_CHECK_FINDINGS_H

#include "check/books.h"
#include "check/paint.h"

void mp_findings_count_in(_Atomic uint64_t *counter);

/* The calling thread's trail, from `caller` outwards. It needs no lock. */
struct mp_trail mp_trail_from(const void *caller);

/* The damage lies in one of the guards, or in the body. */
void mp_report_damage(const struct mp_checked *block, struct mp_damage damage);

void mp_report_double_free(const struct mp_checked *block, const struct mp_trail *again);

/* Lists the live blocks by where they were allocated. They are not counted as findings. */
void mp_report_leaks(void);

#endif
