/* The driver under test, real or emulated, and the calls that tests need beyond the library's. */
#ifndef MILLPOND_TESTS_DRIVER_H
#define MILLPOND_TESTS_DRIVER_H

#include "driver/driver.h"
#include "os/os.h"
#include "support/runner.h"

typedef struct CUgraphExec_st *CUgraphExec;

/* clang-format off */
#define TEST_DRIVER_CALLS(CALL) \
    CALL(context_set_current, cuCtxSetCurrent, (CUcontext)) \
    CALL(context_enable_peer, cuCtxEnablePeerAccess, (CUcontext, unsigned)) \
    CALL(primary_reset, cuDevicePrimaryCtxReset, (CUdevice)) \
    CALL(host_device_pointer, cuMemHostGetDevicePointer_v2, (CUdeviceptr *, void *, unsigned)) \
    CALL(stream_query, cuStreamQuery, (CUstream)) \
    CALL(stream_wait_value, cuStreamWaitValue32_v2, (CUstream, CUdeviceptr, uint32_t, unsigned)) \
    CALL(begin_capture, cuStreamBeginCapture_v2, (CUstream, CUstreamCaptureMode)) \
    CALL(end_capture, cuStreamEndCapture, (CUstream, CUgraph *)) \
    CALL(graph_instantiate, cuGraphInstantiateWithFlags, \
         (CUgraphExec *, CUgraph, unsigned long long)) \
    CALL(graph_launch, cuGraphLaunch, (CUgraphExec, CUstream)) \
    CALL(graph_destroy, cuGraphDestroy, (CUgraph)) \
    CALL(executable_destroy, cuGraphExecDestroy, (CUgraphExec))
/* clang-format on */

struct test_driver {
/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define TEST_FIELD(field, symbol, parameters) CUresult(*field) parameters;
    TEST_DRIVER_CALLS(TEST_FIELD)
#undef TEST_FIELD
};

/* Filled in once on_emulator() has returned true. */
struct emulator_controls {
    uint64_t (*violations)(void);
    const char *(*last_violation)(void);
    uint64_t (*calls)(const char *symbol);
    void (*fail_call)(const char *symbol, uint64_t nth, int result, int lasting);
    uint64_t (*live)(const char *kind);
    void (*drop_ordering)(const char *symbol);
};

extern struct test_driver cuda;
extern struct emulator_controls emulator;
/* Device 0's. */
extern CUcontext primary_context;

#define expect_cuda(call) expect_cuda_at(__FILE__, __LINE__, #call, call)
void expect_cuda_at(const char *file, int line, const char *call, CUresult result);

/* Loads the driver without starting it. */
bool on_emulator(void);
mp_function driver_find(const char *symbol);

/* In a TEST_ALONE: chooses the emulator's profile, or skips the test on a real driver. */
void use_profile(const char *profile);

/* Fills in both tables of calls, and makes the primary context current. */
void driver_start(void);

CUcontext current_context(void);
void use_context(CUcontext context);
/* Neither changes the current context. */
CUcontext context_new(int device);
void context_delete(CUcontext context);

/* What the current context's device has left, as the driver says. */
uint64_t device_free_bytes(void);

static inline CUdeviceptr address_of(const void *ptr)
{
    return (CUdeviceptr)(uintptr_t)ptr;
}

/* Pinned for every context, and zeroed. It lasts as long as the current context. */
void *pinned_new(size_t bytes);

#endif
