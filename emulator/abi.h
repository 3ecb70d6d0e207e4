/* The driver's ABI: what the library declares of it, and what only the emulator needs. */
#ifndef MILLPOND_EMULATOR_ABI_H
#define MILLPOND_EMULATOR_ABI_H

#include "driver/calls.h"
#include "driver/types.h"

typedef struct CUgraphExec_st *CUgraphExec;

struct ipc_handle {
    char reserved[64];
};

/* These prototypes make the compiler check the emulator against the library's table. */
/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define DECLARE_CALL(field, symbol, since, parameters) CUresult symbol parameters;
MP_DRIVER_CALLS(DECLARE_CALL)
#undef DECLARE_CALL

#endif
