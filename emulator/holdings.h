/* User objects, and the references to them that graphs, executables and launches hold. */
#ifndef MILLPOND_EMULATOR_HOLDINGS_H
#define MILLPOND_EMULATOR_HOLDINGS_H

#include "clock.h"

struct holdings;

struct holdings *holdings_create(void);

/* Takes references of its own. */
struct holdings *holdings_copy(const struct holdings *holdings);

/* The same, for a launch. The copy must not be destroyed until all of `work` is done. */
struct holdings *holdings_copy_for_launch(const struct holdings *holdings,
                                          const struct clock *work);

/*
 * Gives the holdings `count` references: new ones, or with CU_GRAPH_USER_OBJECT_MOVE the caller's.
 */
CUresult holdings_add(struct holdings *holdings, CUuserObject handle, unsigned count,
                      unsigned flags);
CUresult holdings_remove(struct holdings *holdings, CUuserObject handle, unsigned count);

/* Drops all references. Has the type of a host function, so that a launch can end with it. */
void holdings_destroy(void *holdings);

#endif
