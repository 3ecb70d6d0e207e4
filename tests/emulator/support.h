/* The driver that libcuda.so.1 resolves to, emulated or real, and what its tests have in common. */
#ifndef MILLPOND_TESTS_EMULATOR_SUPPORT_H
#define MILLPOND_TESTS_EMULATOR_SUPPORT_H

#include "abi.h"
#include "control.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>

#include <cmocka.h>

#define MIB ((size_t)1 << 20)
#define GIB ((size_t)1 << 30)
#define PAGE_BYTES (2 * MIB)

#define OK(call) assert_int_equal((call), CUDA_SUCCESS)
#define GIVES(result, call) assert_int_equal((call), CUDA_ERROR_##result)

/*
 * Each test starts with device 0's primary context current, and may leave no violation unclaimed.
 */
#define TEST(name) cmocka_unit_test_setup_teardown(name, begin_test, end_test)

/* clang-format off */
#define FURTHER_CALLS(CALL) \
    CALL(, cuGetErrorString, 0, (CUresult, const char **)) \
    CALL(, cuGetProcAddress_v2, 0, (const char *, void **, int, cuuint64_t, int *)) \
    CALL(, cuMemHostGetDevicePointer_v2, 0, (CUdeviceptr *, void *, unsigned)) \
    CALL(, cuCtxSetCurrent, 0, (CUcontext)) \
    CALL(, cuCtxEnablePeerAccess, 0, (CUcontext, unsigned)) \
    CALL(, cuDevicePrimaryCtxReset_v2, 0, (CUdevice)) \
    CALL(, cuStreamQuery, 0, (CUstream)) \
    CALL(, cuStreamWaitValue32_v2, 0, (CUstream, CUdeviceptr, uint32_t, unsigned)) \
    CALL(, cuStreamWriteValue32_v2, 0, (CUstream, CUdeviceptr, uint32_t, unsigned)) \
    CALL(, cuLaunchHostFunc, 0, (CUstream, CUhostFn, void *)) \
    CALL(, cuMemcpyDtoDAsync_v2, 0, (CUdeviceptr, CUdeviceptr, size_t, CUstream)) \
    CALL(, cuMemcpyHtoD_v2, 0, (CUdeviceptr, const void *, size_t)) \
    CALL(, cuMemcpyDtoH_v2, 0, (void *, CUdeviceptr, size_t)) \
    CALL(, cuMemcpy, 0, (CUdeviceptr, CUdeviceptr, size_t)) \
    CALL(, cuMemcpyAsync, 0, (CUdeviceptr, CUdeviceptr, size_t, CUstream)) \
    CALL(, cuMemcpy2D_v2, 0, (const CUDA_MEMCPY2D *)) \
    CALL(, cuMemcpy2DUnaligned_v2, 0, (const CUDA_MEMCPY2D *)) \
    CALL(, cuIpcGetMemHandle, 0, (struct ipc_handle *, CUdeviceptr)) \
    CALL(, cuStreamBeginCapture_v2, 0, (CUstream, CUstreamCaptureMode)) \
    CALL(, cuStreamEndCapture, 0, (CUstream, CUgraph *)) \
    CALL(, cuGraphGetNodes, 0, (CUgraph, CUgraphNode *, size_t *)) \
    CALL(, cuGraphInstantiateWithFlags, 0, (CUgraphExec *, CUgraph, unsigned long long)) \
    CALL(, cuGraphLaunch, 0, (CUgraphExec, CUstream)) \
    CALL(, cuUserObjectRetain, 0, (CUuserObject, unsigned)) \
    CALL(, cuGraphDestroy, 0, (CUgraph)) \
    CALL(, cuGraphExecDestroy, 0, (CUgraphExec))
/* clang-format on */

struct cuda {
/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define FIELD(field, symbol, since, parameters) CUresult(*symbol) parameters;
    MP_DRIVER_CALLS(FIELD)
    FURTHER_CALLS(FIELD)
#undef FIELD
};

/* All NULL on a real driver. */
struct controls {
    __typeof__(millpond_emulator_violations) *violations;
    __typeof__(millpond_emulator_last_violation) *last_violation;
    __typeof__(millpond_emulator_calls) *calls;
    __typeof__(millpond_emulator_fail) *inject;
    __typeof__(millpond_emulator_live) *live;
    __typeof__(millpond_emulator_drop_ordering) *drop_ordering;
};

extern struct cuda cuda;
extern struct controls controls;

/* What every test starts with: two non-blocking streams, an event, and a page of plain memory. */
extern CUcontext primary;
extern CUstream first;
extern CUstream second;
extern CUevent event;
extern CUdeviceptr buffer;

/* Opens the driver without initialising it. */
void load_driver(void);

int begin_test(void **state);

/* Releases the context, which disposes of all but virtual memory and graphs. */
int end_test(void **state);

/* Claims exactly one new violation, whose text holds `words`. */
void expect_violation(const char *words);

CUstream new_stream(unsigned flags);
CUdeviceptr allocate(size_t bytes);
void *allocate_pinned(size_t bytes);
size_t free_bytes(void);
unsigned long long stream_id(CUstream stream);

/* Whole pages of the program's own memory. */
void *new_pageable(size_t bytes);
void free_pageable(void *pointer, size_t bytes);
void *new_registered(size_t bytes);
void free_registered(void *pointer, size_t bytes);

/* Keeps a stream busy for some milliseconds, for a call that is expected to wait. */
void pause_stream(CUstream stream);

/* Keeps a stream busy until open_gates is called. */
void close_gate(CUstream stream);
void open_gates(void);

/* Writes, or waits for and reads, one word. */
void put(CUdeviceptr address, uint32_t word, CUstream stream);
uint32_t get(CUdeviceptr address, CUstream stream);

/* Orders what `later` is given from now on after what `earlier` has been given, using `event`. */
void fence(CUstream earlier, CUstream later);

CUdeviceptr reserve(size_t bytes);
CUmemGenericAllocationHandle new_page(size_t bytes);
CUresult grant(CUdeviceptr address, size_t bytes, CUdevice device);

/* Maps a page of PAGE_BYTES for device 0. */
void map(CUdeviceptr address, CUmemGenericAllocationHandle page);

/* Ends a capture, and keeps only its executable. */
CUgraphExec instantiate(CUstream origin);

/* Runs `call` on a new thread with the primary context current, and returns its result. */
CUresult on_another_thread(CUresult (*call)(void));

/* A host function or destructor that sets an atomic_int to 1. */
void set_flag(void *flag);

/* Spins until the flag is not 0. */
void await_flag(atomic_int *flag);

#endif
