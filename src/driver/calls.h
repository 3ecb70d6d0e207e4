/*
 * Every CUDA driver call that the library and the command make.
 *
 * CALL(field, symbol, since, parameters): `since` is the driver version that brought the symbol,
 * or 0 for a call that every supported driver has. All return CUresult.
 */
#ifndef MILLPOND_DRIVER_CALLS_H
#define MILLPOND_DRIVER_CALLS_H

/* clang-format off */
#define MP_DRIVER_CALLS(CALL) \
    CALL(stream_is_capturing, cuStreamIsCapturing, 10000, (CUstream, CUstreamCaptureStatus *)) \
    CALL(stream_get_id, cuStreamGetId, 12000, (CUstream, unsigned long long *)) \
    \
    CALL(init, cuInit, 0, (unsigned)) \
    CALL(get_version, cuDriverGetVersion, 0, (int *)) \
    CALL(get_error_name, cuGetErrorName, 0, (CUresult, const char **)) \
    \
    CALL(device_get_count, cuDeviceGetCount, 0, (int *)) \
    CALL(device_get, cuDeviceGet, 0, (CUdevice *, int)) \
    CALL(device_get_name, cuDeviceGetName, 0, (char *, int, CUdevice)) \
    CALL(device_get_attribute, cuDeviceGetAttribute, 0, (int *, CUdevice_attribute, CUdevice)) \
    CALL(device_total_mem, cuDeviceTotalMem_v2, 0, (size_t *, CUdevice)) \
    CALL(device_can_access_peer, cuDeviceCanAccessPeer, 0, (int *, CUdevice, CUdevice)) \
    CALL(primary_retain, cuDevicePrimaryCtxRetain, 0, (CUcontext *, CUdevice)) \
    CALL(primary_release, cuDevicePrimaryCtxRelease, 0, (CUdevice)) \
    CALL(primary_get_state, cuDevicePrimaryCtxGetState, 0, (CUdevice, unsigned *, int *)) \
    \
    CALL(context_create, cuCtxCreate_v2, 0, (CUcontext *, unsigned, CUdevice)) \
    CALL(context_destroy, cuCtxDestroy_v2, 0, (CUcontext)) \
    CALL(context_get_current, cuCtxGetCurrent, 0, (CUcontext *)) \
    CALL(context_push, cuCtxPushCurrent_v2, 0, (CUcontext)) \
    CALL(context_pop, cuCtxPopCurrent_v2, 0, (CUcontext *)) \
    CALL(context_get_device, cuCtxGetDevice, 0, (CUdevice *)) \
    CALL(context_synchronize, cuCtxSynchronize, 0, (void)) \
    CALL(context_get_id, cuCtxGetId, 12000, (CUcontext, unsigned long long *)) \
    CALL(context_record_event, cuCtxRecordEvent, 12050, (CUcontext, CUevent)) \
    \
    CALL(stream_create, cuStreamCreate, 0, (CUstream *, unsigned)) \
    CALL(stream_destroy, cuStreamDestroy_v2, 0, (CUstream)) \
    CALL(stream_synchronize, cuStreamSynchronize, 0, (CUstream)) \
    CALL(stream_wait_event, cuStreamWaitEvent, 0, (CUstream, CUevent, unsigned)) \
    CALL(stream_get_flags, cuStreamGetFlags, 0, (CUstream, unsigned *)) \
    CALL(stream_get_priority, cuStreamGetPriority, 0, (CUstream, int *)) \
    CALL(stream_get_context, cuStreamGetCtx, 9020, (CUstream, CUcontext *)) \
    \
    CALL(event_create, cuEventCreate, 0, (CUevent *, unsigned)) \
    CALL(event_destroy, cuEventDestroy_v2, 0, (CUevent)) \
    CALL(event_record, cuEventRecord, 0, (CUevent, CUstream)) \
    CALL(event_query, cuEventQuery, 0, (CUevent)) \
    CALL(event_synchronize, cuEventSynchronize, 0, (CUevent)) \
    \
    CALL(exchange_capture_mode, cuThreadExchangeStreamCaptureMode, 10010, \
         (CUstreamCaptureMode *)) \
    CALL(stream_get_capture_id, cuStreamGetCaptureInfo, 10010, \
         (CUstream, CUstreamCaptureStatus *, cuuint64_t *)) \
    CALL(stream_get_capture_graph, cuStreamGetCaptureInfo_v2, 11030, \
         (CUstream, CUstreamCaptureStatus *, cuuint64_t *, CUgraph *, const CUgraphNode **, \
          size_t *)) \
    CALL(user_object_create, cuUserObjectCreate, 11030, \
         (CUuserObject *, void *, CUhostFn, unsigned, unsigned)) \
    CALL(user_object_release, cuUserObjectRelease, 11030, (CUuserObject, unsigned)) \
    CALL(graph_retain_user_object, cuGraphRetainUserObject, 11030, \
         (CUgraph, CUuserObject, unsigned, unsigned)) \
    \
    CALL(mem_get_info, cuMemGetInfo_v2, 0, (size_t *, size_t *)) \
    CALL(mem_alloc, cuMemAlloc_v2, 0, (CUdeviceptr *, size_t)) \
    CALL(mem_alloc_pitch, cuMemAllocPitch_v2, 0, \
         (CUdeviceptr *, size_t *, size_t, size_t, unsigned)) \
    CALL(mem_free, cuMemFree_v2, 0, (CUdeviceptr)) \
    CALL(host_alloc, cuMemHostAlloc, 0, (void **, size_t, unsigned)) \
    CALL(host_free, cuMemFreeHost, 0, (void *)) \
    CALL(host_register, cuMemHostRegister_v2, 0, (void *, size_t, unsigned)) \
    CALL(host_unregister, cuMemHostUnregister, 0, (void *)) \
    CALL(host_get_flags, cuMemHostGetFlags, 0, (unsigned *, void *)) \
    CALL(managed_alloc, cuMemAllocManaged, 0, (CUdeviceptr *, size_t, unsigned)) \
    CALL(mem_get_range, cuMemGetAddressRange_v2, 0, (CUdeviceptr *, size_t *, CUdeviceptr)) \
    CALL(pointer_get_attributes, cuPointerGetAttributes, 0, \
         (unsigned, CUpointer_attribute *, void **, CUdeviceptr)) \
    CALL(pointer_get_attribute, cuPointerGetAttribute, 0, \
         (void *, CUpointer_attribute, CUdeviceptr)) \
    CALL(memset_8, cuMemsetD8Async, 0, (CUdeviceptr, unsigned char, size_t, CUstream)) \
    CALL(memset_32, cuMemsetD32Async, 0, (CUdeviceptr, unsigned, size_t, CUstream)) \
    CALL(copy_to_host, cuMemcpyDtoHAsync_v2, 0, (void *, CUdeviceptr, size_t, CUstream)) \
    CALL(copy_to_device, cuMemcpyHtoDAsync_v2, 0, (CUdeviceptr, const void *, size_t, CUstream)) \
    CALL(copy_2d, cuMemcpy2DAsync_v2, 0, (const CUDA_MEMCPY2D *, CUstream)) \
    \
    CALL(address_reserve, cuMemAddressReserve, 10020, \
         (CUdeviceptr *, size_t, size_t, CUdeviceptr, unsigned long long)) \
    CALL(address_free, cuMemAddressFree, 10020, (CUdeviceptr, size_t)) \
    CALL(page_granularity, cuMemGetAllocationGranularity, 10020, \
         (size_t *, const CUmemAllocationProp *, CUmemAllocationGranularity_flags)) \
    CALL(page_create, cuMemCreate, 10020, \
         (CUmemGenericAllocationHandle *, size_t, const CUmemAllocationProp *, \
          unsigned long long)) \
    CALL(page_release, cuMemRelease, 10020, (CUmemGenericAllocationHandle)) \
    CALL(page_map, cuMemMap, 10020, \
         (CUdeviceptr, size_t, size_t, CUmemGenericAllocationHandle, unsigned long long)) \
    CALL(page_unmap, cuMemUnmap, 10020, (CUdeviceptr, size_t)) \
    CALL(page_set_access, cuMemSetAccess, 10020, \
         (CUdeviceptr, size_t, const CUmemAccessDesc *, size_t)) \
    \
    CALL(async_alloc, cuMemAllocAsync, 11020, (CUdeviceptr *, size_t, CUstream)) \
    CALL(async_free, cuMemFreeAsync, 11020, (CUdeviceptr, CUstream)) \
    CALL(async_default_pool, cuDeviceGetDefaultMemPool, 11020, (CUmemoryPool *, CUdevice)) \
    CALL(async_set_attribute, cuMemPoolSetAttribute, 11020, \
         (CUmemoryPool, CUmemPool_attribute, void *)) \
    CALL(async_get_attribute, cuMemPoolGetAttribute, 11020, \
         (CUmemoryPool, CUmemPool_attribute, void *)) \
    CALL(async_trim, cuMemPoolTrimTo, 11020, (CUmemoryPool, size_t))
/* clang-format on */

#endif
