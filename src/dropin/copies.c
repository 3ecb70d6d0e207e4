/*
 * Copies between host and device. With `--fast-copy`, large and 2D pageable ones are staged as
 * millpond_upload's are. The driver gets the rest, and every one that fails here, so the errors are
 * its own.
 */
#include "copy/staged.h"
#include "copy/watched.h"
#include "dropin/gates.h"
#include "dropin/real.h"
#include "dropin/settings.h"
#include "host/pools.h"

/* From this size on, the driver's asynchronous upload waits for the stream's earlier work too. */
#define LEAST_WAITING_UPLOAD (4 * MP_MIB)
/* The driver has its own say on a larger pitch. */
#define LARGEST_PITCH INT32_MAX

enum manner {
    SYNCHRONOUS,
    ASYNCHRONOUS
};

/* A call's stream, with 0 spelled out. */
struct route {
    CUstream stream;
    enum manner manner;
};

#define LEGACY ((struct route){CU_STREAM_LEGACY, SYNCHRONOUS})
#define PER_THREAD ((struct route){CU_STREAM_PER_THREAD, SYNCHRONOUS})

static struct route on(CUstream stream, struct route by_default)
{
    return (struct route){stream ? stream : by_default.stream, ASYNCHRONOUS};
}

/* Earlier work, such as a host function, may write the source of an upload that waits for it. */
static bool stage_in_order(const struct mp_transfer *transfer, const struct mp_stream *stream,
                           enum manner manner)
{
    /* There the driver's copy may be truly asynchronous, and kernels may write its source. */
    if (manner == ASYNCHRONOUS &&
        mp_host_may_have_trait(stream->key.context, MP_TRAIT_SHARES_PAGE_TABLES))
        return false;
    bool is_upload = transfer->direction == MP_UPLOAD;
    bool waits_first =
        is_upload && (manner == SYNCHRONOUS || mp_transfer_bytes(transfer) >= LEAST_WAITING_UPLOAD);
    CUresult result = waits_first ? mp_cuda.stream_synchronize(stream->handle) : CUDA_SUCCESS;
    if (result != CUDA_SUCCESS || !mp_stage(transfer, stream, &result))
        return false;
    /* The driver's does not always wait for the end, but a program may have asked that it does. */
    if (result == CUDA_SUCCESS && is_upload && manner == SYNCHRONOUS)
        result = mp_cuda.stream_synchronize(stream->handle);
    return result == CUDA_SUCCESS;
}

static bool stage(struct mp_transfer transfer, struct route route)
{
    CUcontext current = NULL;
    struct mp_stream stream;
    if (!mp_settings.fast_copy || transfer.rows == 0 || transfer.row_bytes == 0 ||
        mp_is_capturing() || route.stream == MILLPOND_ANY_STREAM ||
        mp_transfer_normalise(&transfer) || !mp_might_stage(&transfer) ||
        mp_cuda.context_get_current(&current) != CUDA_SUCCESS || !current ||
        !mp_is_pageable(transfer.host) || !mp_transfer_fits_device(&transfer) ||
        mp_stream_enter(&stream, route.stream, NULL) != CUDA_SUCCESS)
        return false;
    bool is_running =
        stream.key.kind == MP_STREAM_IDENTIFIED || stream.key.kind == MP_STREAM_ANONYMOUS;
    bool is_done = is_running && stage_in_order(&transfer, &stream, route.manner);
    mp_stream_leave(&stream);
    if (is_done)
        atomic_fetch_add_explicit(&mp_settings.counters->staged_copies, 1, memory_order_relaxed);
    return is_done;
}

/* These give the transfer that a call asks for, or an empty one if it is none of ours. */
#define NO_TRANSFER ((struct mp_transfer){.rows = 0})

static struct mp_transfer upload(CUdeviceptr target, const void *source, size_t bytes)
{
    return (struct mp_transfer){MP_UPLOAD, (char *)source, target, 0, 0, bytes, 1};
}

static struct mp_transfer download(void *target, CUdeviceptr source, size_t bytes)
{
    return (struct mp_transfer){MP_DOWNLOAD, target, source, 0, 0, bytes, 1};
}

static struct mp_transfer either_way(CUdeviceptr target, CUdeviceptr source, size_t bytes)
{
    if (bytes < MP_LEAST_STAGED_BYTES && !mp_is_recording())
        return NO_TRANSFER;
    bool is_upload = mp_is_device_address(target);
    if (is_upload == mp_is_device_address(source))
        return NO_TRANSFER;
    return is_upload ? upload(target, (void *)(uintptr_t)source, bytes)
                     : download((void *)(uintptr_t)target, source, bytes);
}

/* One side of a 2D copy. */
struct side {
    CUmemorytype type;
    uint64_t address;
    size_t x;
    size_t y;
    size_t pitch;
};

static bool is_plain(const struct side *side, size_t width)
{
    return (side->type == CU_MEMORYTYPE_HOST || side->type == CU_MEMORYTYPE_DEVICE ||
            side->type == CU_MEMORYTYPE_UNIFIED) &&
           side->address && side->pitch <= LARGEST_PITCH && side->y <= LARGEST_PITCH &&
           width <= side->pitch && side->x <= side->pitch - width;
}

static uint64_t start_of(const struct side *side)
{
    return side->address + side->y * side->pitch + side->x;
}

static bool is_on_device(const struct side *side)
{
    return side->type == CU_MEMORYTYPE_UNIFIED ? mp_is_device_address(start_of(side))
                                               : side->type == CU_MEMORYTYPE_DEVICE;
}

static struct mp_transfer region(const CUDA_MEMCPY2D *copy)
{
    if (!copy)
        return NO_TRANSFER;
    struct side source = {copy->srcMemoryType, copy->srcDevice, copy->srcXInBytes, copy->srcY,
                          copy->srcPitch};
    struct side target = {copy->dstMemoryType, copy->dstDevice, copy->dstXInBytes, copy->dstY,
                          copy->dstPitch};
    if (source.type == CU_MEMORYTYPE_HOST)
        source.address = (uintptr_t)copy->srcHost;
    if (target.type == CU_MEMORYTYPE_HOST)
        target.address = (uintptr_t)copy->dstHost;
    if (!is_plain(&source, copy->WidthInBytes) || !is_plain(&target, copy->WidthInBytes) ||
        is_on_device(&source) == is_on_device(&target))
        return NO_TRANSFER;
    bool is_upload = is_on_device(&target);
    const struct side *host = is_upload ? &source : &target;
    const struct side *device = is_upload ? &target : &source;
    return (struct mp_transfer){is_upload ? MP_UPLOAD : MP_DOWNLOAD,
                                (char *)(uintptr_t)start_of(host),
                                start_of(device),
                                host->pitch,
                                device->pitch,
                                copy->WidthInBytes,
                                copy->Height};
}

static CUresult copied(struct mp_watch *watch, CUresult result, struct mp_transfer transfer,
                       uint32_t flags)
{
    if (mp_watch_stop(watch) && result == CUDA_SUCCESS)
        mp_watch_transfer(watch, transfer, flags);
    else if (watch->sink)
        mp_watch_end(watch);
    return result;
}

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define COPY(symbol, parameters, transfer_asked, route_asked, ...)                                 \
    CUresult symbol parameters                                                                     \
    {                                                                                              \
        if (!mp_dropin_is_on() || !(mp_settings.fast_copy || mp_is_recording()))                   \
            return MP_REAL(symbol, __VA_ARGS__);                                                   \
        struct mp_transfer transfer = transfer_asked;                                              \
        struct route route = route_asked;                                                          \
        uint32_t flags = route.manner == SYNCHRONOUS ? MP_COPY_SYNCHRONOUS : 0;                    \
        struct mp_watch watch = mp_watch_call(route.stream);                                       \
        if (stage(transfer, route))                                                                \
            return copied(&watch, CUDA_SUCCESS, transfer, flags | MP_COPY_BY_MILLPOND);            \
        return copied(&watch, MP_REAL(symbol, __VA_ARGS__), transfer, flags);                      \
    }

#define FLAT(symbol, describe, target_type, source_type, route)                                    \
    COPY(symbol, (target_type target, source_type source, size_t bytes),                           \
         describe(target, source, bytes), route, target, source, bytes)

#define FLAT_ASYNC(symbol, describe, target_type, source_type, by_default)                         \
    COPY(symbol, (target_type target, source_type source, size_t bytes, CUstream stream),          \
         describe(target, source, bytes), on(stream, by_default), target, source, bytes, stream)
/* NOLINTEND(bugprone-macro-parentheses) */

#define REGION(symbol, route) COPY(symbol, (const CUDA_MEMCPY2D *copy), region(copy), route, copy)

#define REGION_ASYNC(symbol, by_default)                                                           \
    COPY(symbol, (const CUDA_MEMCPY2D *copy, CUstream stream), region(copy),                       \
         on(stream, by_default), copy, stream)

FLAT(cuMemcpyHtoD_v2, upload, CUdeviceptr, const void *, LEGACY)
FLAT(cuMemcpyHtoD_v2_ptds, upload, CUdeviceptr, const void *, PER_THREAD)
FLAT(cuMemcpyDtoH_v2, download, void *, CUdeviceptr, LEGACY)
FLAT(cuMemcpyDtoH_v2_ptds, download, void *, CUdeviceptr, PER_THREAD)
FLAT(cuMemcpy, either_way, CUdeviceptr, CUdeviceptr, LEGACY)
FLAT(cuMemcpy_ptds, either_way, CUdeviceptr, CUdeviceptr, PER_THREAD)

FLAT_ASYNC(cuMemcpyHtoDAsync_v2, upload, CUdeviceptr, const void *, LEGACY)
FLAT_ASYNC(cuMemcpyHtoDAsync_v2_ptsz, upload, CUdeviceptr, const void *, PER_THREAD)
FLAT_ASYNC(cuMemcpyDtoHAsync_v2, download, void *, CUdeviceptr, LEGACY)
FLAT_ASYNC(cuMemcpyDtoHAsync_v2_ptsz, download, void *, CUdeviceptr, PER_THREAD)
FLAT_ASYNC(cuMemcpyAsync, either_way, CUdeviceptr, CUdeviceptr, LEGACY)
FLAT_ASYNC(cuMemcpyAsync_ptsz, either_way, CUdeviceptr, CUdeviceptr, PER_THREAD)

REGION(cuMemcpy2D_v2, LEGACY)
REGION(cuMemcpy2D_v2_ptds, PER_THREAD)
REGION(cuMemcpy2DUnaligned_v2, LEGACY)
REGION(cuMemcpy2DUnaligned_v2_ptds, PER_THREAD)
REGION_ASYNC(cuMemcpy2DAsync_v2, LEGACY)
REGION_ASYNC(cuMemcpy2DAsync_v2_ptsz, PER_THREAD)
