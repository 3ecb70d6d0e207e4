/*
 * The calls that the drop-in exports, and the real driver's own. Every other symbol falls through
 * to the real driver, which the drop-in names as a dependency.
 */
#ifndef MILLPOND_DROPIN_REAL_H
#define MILLPOND_DROPIN_REAL_H

#include "driver/driver.h"

struct mp_ipc_handle;

/* clang-format off */
#define MP_HOOKS(HOOK) \
    HOOK(cuInit, (unsigned flags)) \
    HOOK(cuGetProcAddress, (const char *symbol, void **function, int version, uint64_t flags)) \
    HOOK(cuGetProcAddress_v2, \
         (const char *symbol, void **function, int version, uint64_t flags, void *status)) \
    \
    HOOK(cuMemAlloc_v2, (CUdeviceptr *address, size_t bytes)) \
    HOOK(cuMemAllocPitch_v2, \
         (CUdeviceptr *address, size_t *pitch, size_t width, size_t rows, unsigned element)) \
    HOOK(cuMemAllocHost_v2, (void **pointer, size_t bytes)) \
    HOOK(cuMemHostAlloc, (void **pointer, size_t bytes, unsigned flags)) \
    HOOK(cuMemFree_v2, (CUdeviceptr address)) \
    HOOK(cuMemFreeHost, (void *pointer)) \
    HOOK(cuMemFreeAsync, (CUdeviceptr address, CUstream stream)) \
    HOOK(cuMemFreeAsync_ptsz, (CUdeviceptr address, CUstream stream)) \
    \
    HOOK(cuMemAllocManaged, (CUdeviceptr *address, size_t bytes, unsigned flags)) \
    HOOK(cuMemHostRegister_v2, (void *pointer, size_t bytes, unsigned flags)) \
    HOOK(cuMemHostUnregister, (void *pointer)) \
    HOOK(cuMemAllocAsync, (CUdeviceptr *address, size_t bytes, CUstream stream)) \
    HOOK(cuMemAllocAsync_ptsz, (CUdeviceptr *address, size_t bytes, CUstream stream)) \
    HOOK(cuMemAllocFromPoolAsync, \
         (CUdeviceptr *address, size_t bytes, CUmemoryPool pool, CUstream stream)) \
    HOOK(cuMemAllocFromPoolAsync_ptsz, \
         (CUdeviceptr *address, size_t bytes, CUmemoryPool pool, CUstream stream)) \
    HOOK(cuMemPoolTrimTo, (CUmemoryPool pool, size_t keep_bytes)) \
    HOOK(cuMemPoolDestroy, (CUmemoryPool handle)) \
    HOOK(cuMemCreate, \
         (CUmemGenericAllocationHandle *handle, size_t bytes, \
          const CUmemAllocationProp *properties, unsigned long long flags)) \
    HOOK(cuMemMap, \
         (CUdeviceptr address, size_t bytes, size_t offset, CUmemGenericAllocationHandle handle, \
          unsigned long long flags)) \
    HOOK(cuMemUnmap, (CUdeviceptr address, size_t bytes)) \
    HOOK(cuMemRelease, (CUmemGenericAllocationHandle handle)) \
    HOOK(cuArrayCreate_v2, (void **array, const CUDA_ARRAY_DESCRIPTOR *shape)) \
    HOOK(cuArray3DCreate_v2, (void **array, const CUDA_ARRAY3D_DESCRIPTOR *shape)) \
    HOOK(cuMipmappedArrayCreate, \
         (void **array, const CUDA_ARRAY3D_DESCRIPTOR *shape, unsigned levels)) \
    HOOK(cuArrayDestroy, (void *array)) \
    HOOK(cuMipmappedArrayDestroy, (void *array)) \
    \
    HOOK(cuStreamSynchronize, (CUstream stream)) \
    HOOK(cuStreamSynchronize_ptsz, (CUstream stream)) \
    HOOK(cuEventSynchronize, (CUevent event)) \
    HOOK(cuCtxSynchronize, (void)) \
    HOOK(cuCtxSynchronize_v2, (CUcontext context)) \
    HOOK(cuEventRecord, (CUevent event, CUstream stream)) \
    HOOK(cuEventRecord_ptsz, (CUevent event, CUstream stream)) \
    HOOK(cuEventRecordWithFlags, (CUevent event, CUstream stream, unsigned flags)) \
    HOOK(cuEventRecordWithFlags_ptsz, (CUevent event, CUstream stream, unsigned flags)) \
    HOOK(cuStreamWaitEvent, (CUstream stream, CUevent event, unsigned flags)) \
    HOOK(cuStreamWaitEvent_ptsz, (CUstream stream, CUevent event, unsigned flags)) \
    \
    HOOK(cuMemGetInfo_v2, (size_t *free_bytes, size_t *total_bytes)) \
    HOOK(cuMemGetAddressRange_v2, (CUdeviceptr *base, size_t *size, CUdeviceptr address)) \
    HOOK(cuMemHostGetFlags, (unsigned *flags, void *pointer)) \
    HOOK(cuMemHostGetDevicePointer_v2, (CUdeviceptr *address, void *pointer, unsigned flags)) \
    HOOK(cuPointerGetAttribute, (void *data, int attribute, CUdeviceptr address)) \
    HOOK(cuPointerGetAttributes, \
         (unsigned count, int *attributes, void **data, CUdeviceptr address)) \
    HOOK(cuPointerSetAttribute, (const void *value, int attribute, CUdeviceptr address)) \
    HOOK(cuIpcGetMemHandle, (struct mp_ipc_handle *handle, CUdeviceptr address)) \
    HOOK(cuMemGetHandleForAddressRange, \
         (void *handle, CUdeviceptr address, size_t size, int type, unsigned long long flags)) \
    \
    HOOK(cuMemcpyHtoD_v2, (CUdeviceptr target, const void *source, size_t bytes)) \
    HOOK(cuMemcpyHtoD_v2_ptds, (CUdeviceptr target, const void *source, size_t bytes)) \
    HOOK(cuMemcpyHtoDAsync_v2, \
         (CUdeviceptr target, const void *source, size_t bytes, CUstream stream)) \
    HOOK(cuMemcpyHtoDAsync_v2_ptsz, \
         (CUdeviceptr target, const void *source, size_t bytes, CUstream stream)) \
    HOOK(cuMemcpyDtoH_v2, (void *target, CUdeviceptr source, size_t bytes)) \
    HOOK(cuMemcpyDtoH_v2_ptds, (void *target, CUdeviceptr source, size_t bytes)) \
    HOOK(cuMemcpyDtoHAsync_v2, \
         (void *target, CUdeviceptr source, size_t bytes, CUstream stream)) \
    HOOK(cuMemcpyDtoHAsync_v2_ptsz, \
         (void *target, CUdeviceptr source, size_t bytes, CUstream stream)) \
    HOOK(cuMemcpy, (CUdeviceptr target, CUdeviceptr source, size_t bytes)) \
    HOOK(cuMemcpy_ptds, (CUdeviceptr target, CUdeviceptr source, size_t bytes)) \
    HOOK(cuMemcpyAsync, \
         (CUdeviceptr target, CUdeviceptr source, size_t bytes, CUstream stream)) \
    HOOK(cuMemcpyAsync_ptsz, \
         (CUdeviceptr target, CUdeviceptr source, size_t bytes, CUstream stream)) \
    HOOK(cuMemcpy2D_v2, (const CUDA_MEMCPY2D *copy)) \
    HOOK(cuMemcpy2D_v2_ptds, (const CUDA_MEMCPY2D *copy)) \
    HOOK(cuMemcpy2DUnaligned_v2, (const CUDA_MEMCPY2D *copy)) \
    HOOK(cuMemcpy2DUnaligned_v2_ptds, (const CUDA_MEMCPY2D *copy)) \
    HOOK(cuMemcpy2DAsync_v2, (const CUDA_MEMCPY2D *copy, CUstream stream)) \
    HOOK(cuMemcpy2DAsync_v2_ptsz, (const CUDA_MEMCPY2D *copy, CUstream stream)) \
    \
    HOOK(cuStreamBeginCapture, (CUstream stream)) \
    HOOK(cuStreamBeginCapture_ptsz, (CUstream stream)) \
    HOOK(cuStreamBeginCapture_v2, (CUstream stream, int mode)) \
    HOOK(cuStreamBeginCapture_v2_ptsz, (CUstream stream, int mode)) \
    HOOK(cuStreamBeginCaptureToGraph, \
         (CUstream stream, CUgraph graph, void *nodes, void *edges, size_t count, int mode)) \
    HOOK(cuStreamBeginCaptureToGraph_ptsz, \
         (CUstream stream, CUgraph graph, void *nodes, void *edges, size_t count, int mode)) \
    HOOK(cuStreamEndCapture, (CUstream stream, CUgraph *graph)) \
    HOOK(cuStreamEndCapture_ptsz, (CUstream stream, CUgraph *graph)) \
    \
    HOOK(cuCtxEnablePeerAccess, (CUcontext peer, unsigned flags)) \
    HOOK(cuCtxDisablePeerAccess, (CUcontext peer)) \
    HOOK(cuGreenCtxCreate, (void *context, void *resources, CUdevice device, unsigned flags)) \
    HOOK(cuCtxDestroy, (CUcontext context)) \
    HOOK(cuCtxDestroy_v2, (CUcontext context)) \
    HOOK(cuDevicePrimaryCtxRelease, (CUdevice device)) \
    HOOK(cuDevicePrimaryCtxRelease_v2, (CUdevice device)) \
    HOOK(cuDevicePrimaryCtxReset, (CUdevice device)) \
    HOOK(cuDevicePrimaryCtxReset_v2, (CUdevice device))

/*
 * The other calls that take device or pinned memory. They are passed on, and made again if they
 * run out and the cache had something to give. Each has this many integer or pointer parameters,
 * which are named from `a` on.
 */
#define MP_RETRIED(RETRY) \
    RETRY(cuMemPoolCreate, 2, 0) RETRY(cuMemSetAccess, 4, 0) RETRY(cuEventCreate, 2, 0) \
    RETRY(cuCtxCreate_v2, 3, 0) RETRY(cuCtxCreate_v3, 5, 0) RETRY(cuCtxCreate_v4, 4, 0) \
    RETRY(cuDevicePrimaryCtxRetain, 2, 0)

/* A recording also weighs these: once for each value of the parameter named, or with 0 always. */
#define MP_LOADERS(LOAD) \
    LOAD(cuModuleLoad, 2, 0) LOAD(cuModuleLoadData, 2, 0) LOAD(cuModuleLoadDataEx, 5, 0) \
    LOAD(cuModuleLoadFatBinary, 2, 0) \
    LOAD(cuModuleGetFunction, 3, 0) LOAD(cuModuleGetGlobal_v2, 4, 0) \
    LOAD(cuLibraryLoadData, 8, 0) LOAD(cuLibraryLoadFromFile, 8, 0) \
    LOAD(cuLibraryGetModule, 2, b) LOAD(cuLibraryGetKernel, 3, 0) LOAD(cuLibraryGetGlobal, 4, 0) \
    LOAD(cuKernelGetFunction, 2, b) LOAD(cuFuncLoad, 1, a) \
    LOAD(cuFuncGetAttribute, 3, c) LOAD(cuFuncSetAttribute, 3, a) \
    LOAD(cuKernelGetAttribute, 4, c) LOAD(cuKernelSetAttribute, 4, c) \
    LOAD(cuOccupancyMaxActiveBlocksPerMultiprocessor, 4, b) \
    LOAD(cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, 5, b)

/* The same, for those that load no code. */
#define MP_BUILDERS(BUILD) \
    BUILD(cuGraphInstantiate, 5, 0) BUILD(cuGraphInstantiate_v2, 5, 0) \
    BUILD(cuGraphInstantiateWithFlags, 3, 0) \
    BUILD(cuGraphInstantiateWithParams, 3, 0) BUILD(cuGraphInstantiateWithParams_ptsz, 3, 0) \
    BUILD(cuGraphUpload, 2, a) BUILD(cuGraphUpload_ptsz, 2, a) BUILD(cuModuleUnload, 1, 0) \
    BUILD(cuCtxSetLimit, 2, 0) BUILD(cuStreamCreate, 2, 0) BUILD(cuStreamCreateWithPriority, 3, 0)

#define MP_LAUNCHERS(LAUNCH) \
    LAUNCH(cuLaunchKernel, 11, 0) LAUNCH(cuLaunchKernel_ptsz, 11, 0) \
    LAUNCH(cuLaunchKernelEx, 4, 0) LAUNCH(cuLaunchKernelEx_ptsz, 4, 0) \
    LAUNCH(cuLaunchCooperativeKernel, 10, 0) LAUNCH(cuLaunchCooperativeKernel_ptsz, 10, 0) \
    LAUNCH(cuGraphLaunch, 2, 0) LAUNCH(cuGraphLaunch_ptsz, 2, 0)

#define MP_WORD_HOOKS(HOOK) MP_RETRIED(HOOK) MP_LOADERS(HOOK) MP_BUILDERS(HOOK) MP_LAUNCHERS(HOOK)
/* clang-format on */

/* The ABIs of x86-64 and ARM64 Linux pass every such parameter in a word of its own. */
#define MP_WORDS_1(type) type a
#define MP_WORDS_2(type) MP_WORDS_1(type), type b
#define MP_WORDS_3(type) MP_WORDS_2(type), type c
#define MP_WORDS_4(type) MP_WORDS_3(type), type d
#define MP_WORDS_5(type) MP_WORDS_4(type), type e
#define MP_WORDS_8(type) MP_WORDS_5(type), type f, type g, type h
#define MP_WORDS_10(type) MP_WORDS_8(type), type i, type j
#define MP_WORDS_11(type) MP_WORDS_10(type), type k

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define MP_DECLARE(symbol, parameters) MILLPOND_API CUresult symbol parameters;
#define MP_DECLARE_WORDS(symbol, count, subject) MP_DECLARE(symbol, (MP_WORDS_##count(uintptr_t)))
MP_HOOKS(MP_DECLARE)
MP_WORD_HOOKS(MP_DECLARE_WORDS)

/* A call that the driver lacks is NULL. */
struct mp_real {
#define MP_POINTER(symbol, parameters) CUresult(*symbol) parameters;
#define MP_POINTER_WORDS(symbol, count, subject) MP_POINTER(symbol, (MP_WORDS_##count(uintptr_t)))
    MP_HOOKS(MP_POINTER)
    MP_WORD_HOOKS(MP_POINTER_WORDS)
};
/* NOLINTEND(bugprone-macro-parentheses) */

/* This does not start the driver: that is for the program to do. */
const struct mp_real *mp_real(void);

#define MP_REAL(symbol, ...)                                                                       \
    (mp_real()->symbol ? mp_real()->symbol(__VA_ARGS__) : CUDA_ERROR_NOT_SUPPORTED)

#endif
