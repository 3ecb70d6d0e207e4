/* Claims of the checking mode that the pool refused to take back, and that nobody else can free. */
#ifndef MILLPOND_POOL_DEBTS_H
#define MILLPOND_POOL_DEBTS_H

#include <stdbool.h>

/* Needs no memory. Past a few thousand debts, the block stays until its context ends. */
void mp_debt_note(void *block, bool is_host);

/* Tries each again, up to the first that fails. No lock is held. The last error is kept. */
void mp_debts_pay(void);

#endif
