/*
 * Copies, flat and in rows. They wait exactly where CUDA does, because a wait orders later work
 * and would hide a race. Only the kinds of memory at the two ends decide it.
 */
#include "calls.h"
#include "queue.h"
#include "space.h"
#include "stream.h"

/* On an H100, a pageable upload of 2 MiB returns at once from a busy stream, and one of 4 waits. */
#define STAGING_BYTES (2 * MIB)

/* One end of a copy. */
struct end {
    struct operand operand;
    bool is_host;
};

struct copy {
    struct work work;
    bool is_to_host;
    bool is_from_host;
};

static bool is_pageable(uint64_t address)
{
    return address != 0 && !space_is_for_devices(address) && !space_find(address);
}

static struct end on_device(CUdeviceptr address)
{
    return (struct end){.operand.address = address};
}

static struct end on_host(const void *pointer)
{
    uint64_t address = (uintptr_t)pointer;
    return (struct end){{.address = address, .is_pageable = is_pageable(address)}, true};
}

static struct end anywhere(CUdeviceptr address)
{
    bool is_host = is_pageable(address) || region_is_pinned(space_find(address));
    return is_host ? on_host(as_pointer(address)) : on_device(address);
}

static struct copy copying(struct end target, struct end source, size_t bytes)
{
    struct work work = {.kind = WORK_COPY,
                        .target = target.operand,
                        .source = source.operand,
                        .bytes = bytes,
                        .needs_staging = source.operand.is_pageable};
    return (struct copy){work, target.is_host, source.is_host};
}

static CUresult submit_and_wait(CUstream handle, const struct work *work)
{
    struct stream *stream = NULL;
    TRY(stream_use(handle, &stream));
    TRY(stream_submit(stream, work));
    if (!stream->capture)
        queue_wait(&stream->clock);
    return CUDA_SUCCESS;
}

/* Waits for earlier work, but not for the copy itself. */
static CUresult wait_and_submit(CUstream handle, const struct work *work)
{
    struct stream *stream = NULL;
    TRY(stream_use(handle, &stream));
    TRY(work_check(work, stream->context));
    if (!stream->capture)
        queue_wait(&stream->clock);
    return stream_use_and_submit(handle, work);
}

/* Takes from `rest` what fills the driver's staging buffer: whole rows, at least one, or bytes. */
static struct work take_head(struct work *rest)
{
    struct work head = *rest;
    if (rest->further_rows == 0) {
        head.bytes = STAGING_BYTES;
        rest->bytes -= STAGING_BYTES;
        rest->source.address += STAGING_BYTES;
        rest->target.address += STAGING_BYTES;
        return head;
    }
    uint64_t rows = greater(STAGING_BYTES / rest->bytes, 1);
    head.further_rows = rows - 1;
    rest->further_rows -= rows;
    rest->source.address += rows * rest->source.pitch;
    rest->target.address += rows * rest->target.pitch;
    return head;
}

/* The head is read at once, and the rest only when the stream's earlier work has finished. */
static CUresult upload_in_two_parts(CUstream handle, struct work rest)
{
    struct stream *stream = NULL;
    TRY(stream_use(handle, &stream));
    if (stream->capture)
        return stream_submit(stream, &rest);
    TRY(work_check(&rest, stream->context));
    struct work head = take_head(&rest);
    struct clock earlier = clock_copy(&stream->clock);
    queue_submit(stream->lane, &stream->clock, &head);
    queue_wait(&earlier);
    clock_clear(&earlier);
    return stream_use_and_submit(handle, &rest);
}

static CUresult copy_without_stream(struct copy copy)
{
    if (!copy.is_to_host && !copy.is_from_host)
        return stream_use_and_submit(NULL, &copy.work);
    if (!copy.is_to_host && copy.work.source.is_pageable)
        return wait_and_submit(NULL, &copy.work);
    return submit_and_wait(NULL, &copy.work);
}

static CUresult copy_on_stream(struct copy copy, CUstream stream)
{
    if (copy.work.target.is_pageable || (copy.is_to_host && copy.is_from_host))
        return submit_and_wait(stream, &copy.work);
    if (copy.work.needs_staging && copy.work.bytes * (copy.work.further_rows + 1) > STAGING_BYTES)
        return upload_in_two_parts(stream, copy.work);
    return stream_use_and_submit(stream, &copy.work);
}

CUresult cuMemcpyHtoD_v2(CUdeviceptr target, const void *source, size_t bytes)
{
    ENTER(cuMemcpyHtoD_v2);
    return copy_without_stream(copying(on_device(target), on_host(source), bytes));
}

CUresult cuMemcpyDtoH_v2(void *target, CUdeviceptr source, size_t bytes)
{
    ENTER(cuMemcpyDtoH_v2);
    return copy_without_stream(copying(on_host(target), on_device(source), bytes));
}

CUresult cuMemcpyDtoD_v2(CUdeviceptr target, CUdeviceptr source, size_t bytes)
{
    ENTER(cuMemcpyDtoD_v2);
    return copy_without_stream(copying(on_device(target), on_device(source), bytes));
}

CUresult cuMemcpy(CUdeviceptr target, CUdeviceptr source, size_t bytes)
{
    ENTER(cuMemcpy);
    return copy_without_stream(copying(anywhere(target), anywhere(source), bytes));
}

CUresult cuMemcpyHtoDAsync_v2(CUdeviceptr target, const void *source, size_t bytes, CUstream stream)
{
    ENTER(cuMemcpyHtoDAsync_v2);
    return copy_on_stream(copying(on_device(target), on_host(source), bytes), stream);
}

CUresult cuMemcpyDtoHAsync_v2(void *target, CUdeviceptr source, size_t bytes, CUstream stream)
{
    ENTER(cuMemcpyDtoHAsync_v2);
    return copy_on_stream(copying(on_host(target), on_device(source), bytes), stream);
}

CUresult cuMemcpyDtoDAsync_v2(CUdeviceptr target, CUdeviceptr source, size_t bytes, CUstream stream)
{
    ENTER(cuMemcpyDtoDAsync_v2);
    return copy_on_stream(copying(on_device(target), on_device(source), bytes), stream);
}

CUresult cuMemcpyAsync(CUdeviceptr target, CUdeviceptr source, size_t bytes, CUstream stream)
{
    ENTER(cuMemcpyAsync);
    return copy_on_stream(copying(anywhere(target), anywhere(source), bytes), stream);
}

/* The source or the target of a CUDA_MEMCPY2D. */
struct rectangle {
    CUmemorytype type;
    const void *host;
    CUdeviceptr device;
    size_t pitch;
    size_t x;
    size_t y;
};

static bool rows_fit(const struct rectangle *rectangle, const CUDA_MEMCPY2D *shape)
{
    if (shape->Height == 1 && rectangle->pitch == 0)
        return true;
    uint64_t reach = 0;
    return rectangle->x <= rectangle->pitch &&
           shape->WidthInBytes <= rectangle->pitch - rectangle->x &&
           !__builtin_add_overflow(rectangle->y, shape->Height, &reach) &&
           !__builtin_mul_overflow(reach, rectangle->pitch, &reach);
}

static CUresult locate(struct rectangle rectangle, const CUDA_MEMCPY2D *shape, struct end *end)
{
    if (!rows_fit(&rectangle, shape))
        return CUDA_ERROR_INVALID_VALUE;
    uint64_t offset = rectangle.y * rectangle.pitch + rectangle.x;
    if (rectangle.type == CU_MEMORYTYPE_HOST && rectangle.host)
        *end = on_host(as_pointer((uintptr_t)rectangle.host + offset));
    else if (rectangle.type == CU_MEMORYTYPE_DEVICE)
        *end = on_device(rectangle.device + offset);
    else if (rectangle.type == CU_MEMORYTYPE_UNIFIED && rectangle.device)
        *end = anywhere(rectangle.device + offset);
    else
        return CUDA_ERROR_INVALID_VALUE;
    end->operand.pitch = rectangle.pitch;
    return CUDA_SUCCESS;
}

static CUresult copying_rows(const CUDA_MEMCPY2D *shape, struct copy *copy)
{
    if (!shape)
        return CUDA_ERROR_INVALID_VALUE;
    if (shape->WidthInBytes == 0 || shape->Height == 0) {
        *copy = copying(on_device(0), on_device(0), 0);
        return CUDA_SUCCESS;
    }
    struct rectangle to = {shape->dstMemoryType, shape->dstHost,     shape->dstDevice,
                           shape->dstPitch,      shape->dstXInBytes, shape->dstY};
    struct rectangle from = {shape->srcMemoryType, shape->srcHost,     shape->srcDevice,
                             shape->srcPitch,      shape->srcXInBytes, shape->srcY};
    struct end target;
    struct end source;
    TRY(locate(to, shape, &target));
    TRY(locate(from, shape, &source));
    *copy = copying(target, source, shape->WidthInBytes);
    copy->work.further_rows = shape->Height - 1;
    return CUDA_SUCCESS;
}

CUresult cuMemcpy2D_v2(const CUDA_MEMCPY2D *shape)
{
    ENTER(cuMemcpy2D_v2);
    struct copy copy;
    TRY(copying_rows(shape, &copy));
    return copy_without_stream(copy);
}

CUresult cuMemcpy2DUnaligned_v2(const CUDA_MEMCPY2D *shape)
{
    ENTER(cuMemcpy2DUnaligned_v2);
    struct copy copy;
    TRY(copying_rows(shape, &copy));
    return copy_without_stream(copy);
}

CUresult cuMemcpy2DAsync_v2(const CUDA_MEMCPY2D *shape, CUstream stream)
{
    ENTER(cuMemcpy2DAsync_v2);
    struct copy copy;
    TRY(copying_rows(shape, &copy));
    return copy_on_stream(copy, stream);
}
