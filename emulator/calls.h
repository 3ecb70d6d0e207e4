/* The way into every driver call: counting, injected failures, and the state of the process. */
#ifndef MILLPOND_EMULATOR_CALLS_H
#define MILLPOND_EMULATOR_CALLS_H

#include "base.h"
#include "exports.h"

#define NUMBER_CALL(symbol, since) CALL_##symbol,
enum call {
    EMULATOR_CALLS(NUMBER_CALL) CALL_COUNT
};
#undef NUMBER_CALL

/* Counts a call, and reports it if this process or thread may make none. */
CUresult call_count(enum call call);

/* Counts a call and decides whether it goes ahead. Takes no lock. */
CUresult call_admit(enum call call);

/* The first statement of an exported function that takes no lock, */
#define ADMIT(symbol) TRY(call_admit(CALL_##symbol))

/* and of one that does. */
#define ENTER(symbol)                                                                              \
    ADMIT(symbol);                                                                                 \
    HOLD_LOCK()

/* Whether a test has asked that this call order nothing. */
bool call_is_sabotaged(enum call call);

/* The profile's version, before cuInit too. The caller holds the lock. */
CUresult driver_version(int *version);

/* In a forked child the lock may be held for ever. */
bool process_is_forked(void);

#endif
