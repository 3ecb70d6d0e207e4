/*
 * A driver-API program that knows nothing of Millpond. It plays one scenario and prints a
 * transcript that holds no address, so two runs can be compared line by line.
 */
#ifndef MILLPOND_TESTS_DROPIN_PROGRAM_H
#define MILLPOND_TESTS_DROPIN_PROGRAM_H

#include "abi.h"
#include "control.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Puts a value into the transcript, and gives it. */
#define SHOW(value) show(#value, (long long)(value))
/* These end the program with a failure unless the condition holds, or the call succeeds. */
#define EXPECT(condition) ((condition) ? (void)0 : give_up(__FILE__, __LINE__, #condition, 0))
#define OK(call) expect_success(__FILE__, __LINE__, #call, (call))

/* CALL(name, the exported symbol's suffix, a version that has this form, parameters) */
/* clang-format off */
#define PROGRAM_CALLS(CALL) \
    CALL(cuInit, "", 11030, (unsigned)) \
    CALL(cuDeviceGetCount, "", 11030, (int *)) \
    CALL(cuDevicePrimaryCtxRetain, "", 11030, (CUcontext *, CUdevice)) \
    CALL(cuDevicePrimaryCtxRelease, "", 7000, (CUdevice)) \
    CALL(cuDevicePrimaryCtxReset, "", 7000, (CUdevice)) \
    CALL(cuDevicePrimaryCtxGetState, "", 11030, (CUdevice, unsigned *, int *)) \
    CALL(cuCtxCreate, "_v2", 11030, (CUcontext *, unsigned, CUdevice)) \
    CALL(cuCtxDestroy, "_v2", 11030, (CUcontext)) \
    CALL(cuCtxGetCurrent, "", 11030, (CUcontext *)) \
    CALL(cuCtxSetCurrent, "", 11030, (CUcontext)) \
    CALL(cuCtxSynchronize, "", 11030, (void)) \
    CALL(cuCtxEnablePeerAccess, "", 11030, (CUcontext, unsigned)) \
    CALL(cuStreamCreate, "", 11030, (CUstream *, unsigned)) \
    CALL(cuStreamDestroy, "_v2", 11030, (CUstream)) \
    CALL(cuStreamQuery, "", 11030, (CUstream)) \
    CALL(cuStreamSynchronize, "", 11030, (CUstream)) \
    CALL(cuStreamWaitValue32, "_v2", 11070, (CUstream, CUdeviceptr, uint32_t, unsigned)) \
    CALL(cuLaunchHostFunc, "", 11030, (CUstream, CUhostFn, void *)) \
    CALL(cuStreamBeginCapture, "_v2", 11030, (CUstream, CUstreamCaptureMode)) \
    CALL(cuStreamEndCapture, "", 11030, (CUstream, CUgraph *)) \
    CALL(cuGraphDestroy, "", 11030, (CUgraph)) \
    CALL(cuMemGetInfo, "_v2", 11030, (size_t *, size_t *)) \
    CALL(cuMemAlloc, "_v2", 11030, (CUdeviceptr *, size_t)) \
    CALL(cuMemAllocPitch, "_v2", 11030, (CUdeviceptr *, size_t *, size_t, size_t, unsigned)) \
    CALL(cuMemFree, "_v2", 11030, (CUdeviceptr)) \
    CALL(cuMemHostAlloc, "", 11030, (void **, size_t, unsigned)) \
    CALL(cuMemAllocHost, "_v2", 11030, (void **, size_t)) \
    CALL(cuMemFreeHost, "", 11030, (void *)) \
    CALL(cuMemAllocAsync, "", 11030, (CUdeviceptr *, size_t, CUstream)) \
    CALL(cuMemFreeAsync, "", 11030, (CUdeviceptr, CUstream)) \
    CALL(cuMemCreate, "", 11030, \
         (CUmemGenericAllocationHandle *, size_t, const CUmemAllocationProp *, \
          unsigned long long)) \
    CALL(cuMemRelease, "", 11030, (CUmemGenericAllocationHandle)) \
    CALL(cuMemGetAddressRange, "_v2", 11030, (CUdeviceptr *, size_t *, CUdeviceptr)) \
    CALL(cuMemHostGetFlags, "", 11030, (unsigned *, void *)) \
    CALL(cuMemHostGetDevicePointer, "_v2", 11030, (CUdeviceptr *, void *, unsigned)) \
    CALL(cuPointerGetAttribute, "", 11030, (void *, CUpointer_attribute, CUdeviceptr)) \
    CALL(cuPointerGetAttributes, "", 11030, \
         (unsigned, CUpointer_attribute *, void **, CUdeviceptr)) \
    CALL(cuIpcGetMemHandle, "", 11030, (struct ipc_handle *, CUdeviceptr)) \
    CALL(cuMemsetD8Async, "", 11030, (CUdeviceptr, unsigned char, size_t, CUstream)) \
    CALL(cuMemcpy, "", 11030, (CUdeviceptr, CUdeviceptr, size_t)) \
    CALL(cuMemcpyAsync, "", 11030, (CUdeviceptr, CUdeviceptr, size_t, CUstream)) \
    CALL(cuMemcpy2D, "_v2", 11030, (const CUDA_MEMCPY2D *)) \
    CALL(cuMemcpy2DUnaligned, "_v2", 11030, (const CUDA_MEMCPY2D *)) \
    CALL(cuMemcpy2DAsync, "_v2", 11030, (const CUDA_MEMCPY2D *, CUstream)) \
    CALL(cuMemcpyHtoD, "_v2", 11030, (CUdeviceptr, const void *, size_t)) \
    CALL(cuMemcpyHtoDAsync, "_v2", 11030, (CUdeviceptr, const void *, size_t, CUstream)) \
    CALL(cuMemcpyDtoH, "_v2", 11030, (void *, CUdeviceptr, size_t)) \
    CALL(cuMemcpyDtoHAsync, "_v2", 11030, (void *, CUdeviceptr, size_t, CUstream))
/* clang-format on */

struct cuda {
/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define FIELD(name, suffix, version, parameters) CUresult(*name) parameters;
    PROGRAM_CALLS(FIELD)
#undef FIELD
};

/* All NULL on a real driver. */
struct controls {
    __typeof__(millpond_emulator_violations) *violations;
    __typeof__(millpond_emulator_calls) *calls;
    __typeof__(millpond_emulator_live) *live;
    __typeof__(millpond_emulator_used_bytes) *used_bytes;
};

extern struct cuda cuda;
extern struct controls controls;

/* A scenario starts with device 0's primary context current, and a non-blocking stream in it. */
extern CUcontext primary;
extern CUstream stream;

/* `route` is "dlsym", "lookup" (cuGetProcAddress_v2) or "lookup_v1". */
void start_driver(const char *route);
void *find_symbol(const char *symbol);

long long show(const char *text, long long value);
_Noreturn void give_up(const char *file, int line, const char *text, int result);
void expect_success(const char *file, int line, const char *text, CUresult result);

size_t random_below(uint64_t *seed, size_t limit);
/* From 1 to 2^bits, with every order of magnitude as likely as any other. */
size_t random_size(uint64_t *seed, unsigned bits);

/* Makes the device's primary context current. */
CUcontext enter_device(CUdevice device);
CUcontext current_context(void);
CUstream new_stream(void);
CUdeviceptr allocate(size_t bytes);
void *allocate_pinned(size_t bytes);
size_t free_bytes(void);
unsigned char read_byte(CUdeviceptr address, CUstream on);

/* Allocates `count` blocks, then frees them, which leaves them in a cache if there is one. */
void leave_cached(size_t count, size_t bytes);

/* Keeps a stream busy until the returned flag is set to 1, or for some milliseconds. */
_Atomic uint32_t *close_gate(CUstream on);
void queue_slow_work(CUstream on);

/* How many driver calls that wait for a device have begun. Only on the emulator. */
uint64_t waiting_calls(void);

void pause_briefly(void);
pthread_t start_thread(void *(*run)(void *), void *argument);
void join_thread(pthread_t thread);

/* Frees on a new thread that makes `context` current, or none. */
CUresult free_on_thread(CUresult (*release)(CUdeviceptr), CUdeviceptr address, CUcontext context);
CUresult free_pinned(CUdeviceptr address);

/* clang-format off */
#define SCENARIOS(SCENARIO) \
    SCENARIO(sequence) SCENARIO(copies) \
    SCENARIO(late_free) SCENARIO(forking) SCENARIO(reset) SCENARIO(foreign_contexts) \
    SCENARIO(captures) SCENARIO(bad_frees) SCENARIO(free_waits) \
    SCENARIO(ipc_export) SCENARIO(ipc_import) \
    SCENARIO(memory_info) SCENARIO(running_out) SCENARIO(limit) SCENARIO(changing_sizes) \
    SCENARIO(unused_memory) \
    SCENARIO(peer_work) SCENARIO(blocked_device) SCENARIO(blocked_pinned) \
    SCENARIO(gated_free) SCENARIO(churn) \
    SCENARIO(two_run_out) SCENARIO(running_out_at_exit) SCENARIO(running_out_beside_busy) \
    SCENARIO(capture_during_free) SCENARIO(release_during_free)
/* clang-format on */

#define DECLARE_SCENARIO(name) void play_##name(void);
SCENARIOS(DECLARE_SCENARIO)
#undef DECLARE_SCENARIO

/* Frees what play_late_free left, if it was played. Registered before the driver is opened. */
void finish_late_free(void);

#endif
