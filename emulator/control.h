/*
 * The emulator's test controls. Find them by name in the driver: where they are missing, the
 * driver is a real one. All may be called from any thread, before cuInit too.
 */
#ifndef MILLPOND_EMULATOR_CONTROL_H
#define MILLPOND_EMULATOR_CONTROL_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* How many races and misuses the process has committed. Works in a forked child. */
uint64_t millpond_emulator_violations(void);

/* The latest violation in words, or "". Valid until this thread asks again. */
const char *millpond_emulator_last_violation(void);

/*
 * How often the driver call with this exported name, such as "cuMemAlloc_v2", has been made,
 * failed calls included. NULL means all calls. Works in a forked child.
 */
uint64_t millpond_emulator_calls(const char *symbol);

/*
 * Makes the `nth` call from now of `symbol`, or of any call if that is NULL, do nothing and
 * return `result`; if `lasting`, every later one too. There is one such plan at a time, and an
 * `nth` of 0 clears it. cuGetErrorName and cuGetErrorString never fail this way.
 */
void millpond_emulator_fail(const char *symbol, uint64_t nth, int result, int lasting);

/*
 * How many objects of a kind exist: "events", "streams" (created ones), "contexts" (active ones),
 * "pages" (until released and unmapped everywhere), "mappings", "reservations", "allocations" or
 * "pinned" (allocated or registered).
 */
uint64_t millpond_emulator_live(const char *kind);

/* The bytes in use on a device, its contexts included, or 0 before cuInit. */
uint64_t millpond_emulator_used_bytes(int device);

/*
 * Sabotage, to prove that a test notices a missing fence: from now on "cuEventRecord",
 * "cuStreamWaitEvent" or "cuCtxRecordEvent" succeeds but orders nothing. NULL restores all three.
 */
void millpond_emulator_drop_ordering(const char *symbol);

#ifdef __cplusplus
}
#endif

#endif
