/*
 * Every driver call that the emulator exports, with the driver version that brought it, or 0 if
 * every profile has it. Host functions and stream memory operations are newer than the oldest
 * profiles, which have them all the same: without kernels, nothing else can keep a stream busy.
 * The forms of one call are listed oldest first.
 */
#ifndef MILLPOND_EMULATOR_EXPORTS_H
#define MILLPOND_EMULATOR_EXPORTS_H

/* clang-format off */
#define EMULATOR_CALLS(CALL) \
    CALL(cuInit, 0) \
    CALL(cuDriverGetVersion, 0) \
    CALL(cuGetErrorName, 0) \
    CALL(cuGetErrorString, 0) \
    CALL(cuGetProcAddress, 11030) \
    CALL(cuGetProcAddress_v2, 12000) \
    \
    CALL(cuDeviceGetCount, 0) \
    CALL(cuDeviceGet, 0) \
    CALL(cuDeviceGetName, 0) \
    CALL(cuDeviceGetAttribute, 0) \
    CALL(cuDeviceTotalMem_v2, 0) \
    CALL(cuDeviceCanAccessPeer, 0) \
    \
    CALL(cuDevicePrimaryCtxRetain, 0) \
    CALL(cuDevicePrimaryCtxRelease, 0) \
    CALL(cuDevicePrimaryCtxRelease_v2, 11000) \
    CALL(cuDevicePrimaryCtxReset, 0) \
    CALL(cuDevicePrimaryCtxReset_v2, 11000) \
    CALL(cuDevicePrimaryCtxGetState, 0) \
    \
    CALL(cuCtxCreate_v2, 0) \
    CALL(cuCtxDestroy_v2, 0) \
    CALL(cuCtxGetCurrent, 0) \
    CALL(cuCtxSetCurrent, 0) \
    CALL(cuCtxPushCurrent_v2, 0) \
    CALL(cuCtxPopCurrent_v2, 0) \
    CALL(cuCtxGetDevice, 0) \
    CALL(cuCtxGetId, 12000) \
    CALL(cuCtxSynchronize, 0) \
    CALL(cuCtxRecordEvent, 12050) \
    CALL(cuCtxEnablePeerAccess, 0) \
    CALL(cuCtxDisablePeerAccess, 0) \
    \
    CALL(cuStreamCreate, 0) \
    CALL(cuStreamDestroy_v2, 0) \
    CALL(cuStreamGetFlags, 0) \
    CALL(cuStreamGetPriority, 0) \
    CALL(cuStreamGetCtx, 9020) \
    CALL(cuStreamGetId, 12000) \
    CALL(cuStreamQuery, 0) \
    CALL(cuStreamSynchronize, 0) \
    CALL(cuStreamWaitEvent, 0) \
    CALL(cuStreamWaitValue32_v2, 0) \
    CALL(cuStreamWriteValue32_v2, 0) \
    CALL(cuLaunchHostFunc, 0) \
    \
    CALL(cuEventCreate, 0) \
    CALL(cuEventDestroy_v2, 0) \
    CALL(cuEventRecord, 0) \
    CALL(cuEventQuery, 0) \
    CALL(cuEventSynchronize, 0) \
    \
    CALL(cuStreamBeginCapture_v2, 10010) \
    CALL(cuStreamEndCapture, 10000) \
    CALL(cuStreamIsCapturing, 10000) \
    CALL(cuStreamGetCaptureInfo, 10010) \
    CALL(cuStreamGetCaptureInfo_v2, 11030) \
    CALL(cuThreadExchangeStreamCaptureMode, 10010) \
    \
    CALL(cuGraphGetNodes, 10000) \
    CALL(cuGraphDestroy, 10000) \
    CALL(cuGraphInstantiate, 10000) \
    CALL(cuGraphInstantiateWithFlags, 11040) \
    CALL(cuGraphLaunch, 10000) \
    CALL(cuGraphExecDestroy, 10000) \
    \
    CALL(cuUserObjectCreate, 11030) \
    CALL(cuUserObjectRetain, 11030) \
    CALL(cuUserObjectRelease, 11030) \
    CALL(cuGraphRetainUserObject, 11030) \
    CALL(cuGraphReleaseUserObject, 11030) \
    \
    CALL(cuMemGetInfo_v2, 0) \
    CALL(cuMemAlloc_v2, 0) \
    CALL(cuMemAllocPitch_v2, 0) \
    CALL(cuMemAllocManaged, 0) \
    CALL(cuMemFree_v2, 0) \
    CALL(cuMemHostAlloc, 0) \
    CALL(cuMemAllocHost_v2, 0) \
    CALL(cuMemFreeHost, 0) \
    CALL(cuMemHostRegister_v2, 0) \
    CALL(cuMemHostUnregister, 0) \
    CALL(cuMemHostGetDevicePointer_v2, 0) \
    CALL(cuMemGetAddressRange_v2, 0) \
    CALL(cuPointerGetAttribute, 0) \
    CALL(cuPointerGetAttributes, 0) \
    CALL(cuMemHostGetFlags, 0) \
    CALL(cuIpcGetMemHandle, 0) \
    \
    CALL(cuMemcpyHtoD_v2, 0) \
    CALL(cuMemcpyDtoH_v2, 0) \
    CALL(cuMemcpyDtoD_v2, 0) \
    CALL(cuMemcpyHtoDAsync_v2, 0) \
    CALL(cuMemcpyDtoHAsync_v2, 0) \
    CALL(cuMemcpyDtoDAsync_v2, 0) \
    CALL(cuMemcpy, 0) \
    CALL(cuMemcpyAsync, 0) \
    CALL(cuMemcpy2D_v2, 0) \
    CALL(cuMemcpy2DUnaligned_v2, 0) \
    CALL(cuMemcpy2DAsync_v2, 0) \
    CALL(cuMemsetD8_v2, 0) \
    CALL(cuMemsetD32_v2, 0) \
    CALL(cuMemsetD8Async, 0) \
    CALL(cuMemsetD32Async, 0) \
    \
    CALL(cuMemAddressReserve, 10020) \
    CALL(cuMemAddressFree, 10020) \
    CALL(cuMemGetAllocationGranularity, 10020) \
    CALL(cuMemCreate, 10020) \
    CALL(cuMemRelease, 10020) \
    CALL(cuMemMap, 10020) \
    CALL(cuMemUnmap, 10020) \
    CALL(cuMemSetAccess, 10020) \
    \
    CALL(cuMemAllocAsync, 11020) \
    CALL(cuMemFreeAsync, 11020) \
    CALL(cuDeviceGetDefaultMemPool, 11020) \
    CALL(cuMemPoolSetAttribute, 11020) \
    CALL(cuMemPoolGetAttribute, 11020) \
    CALL(cuMemPoolTrimTo, 11020)
/* clang-format on */

#endif
