/* millpond_upload, millpond_download and their 2D forms. */
#include "copy/staged.h"
#include "copy/watched.h"
#include "order/capture.h"
#include "os/error.h"
#include "pool/start.h"

static const char *verb_of(const struct mp_transfer *transfer)
{
    return transfer->direction == MP_UPLOAD ? "upload" : "download";
}

static millpond_status refuse(millpond_status status, const struct mp_transfer *transfer,
                              const char *cause)
{
    if (transfer->rows == 1)
        return mp_fail(status, "cannot %s %zu bytes: %s", verb_of(transfer), transfer->row_bytes,
                       cause);
    return mp_fail(status, "cannot %s %zu rows of %zu bytes: %s", verb_of(transfer), transfer->rows,
                   transfer->row_bytes, cause);
}

static millpond_status explain(CUresult result, const struct mp_transfer *transfer)
{
    if (result == CUDA_SUCCESS)
        return MILLPOND_OK;
    if (result != CUDA_ERROR_INVALID_VALUE)
        return mp_driver_fail(result, verb_of(transfer));
    if (!mp_transfer_fits_device(transfer))
        return refuse(MILLPOND_ERROR_INVALID_VALUE, transfer,
                      "the device's side does not lie within one allocation of device memory");
    if (!mp_is_pageable(transfer->host))
        return refuse(MILLPOND_ERROR_INVALID_VALUE, transfer,
                      "the driver refused it; the host's side may run out of its pinned memory");
    return mp_driver_fail(result, verb_of(transfer));
}

static millpond_status copy_in_capture(const struct mp_transfer *transfer,
                                       const struct mp_stream *stream)
{
    /* From now on, context-wide calls are held back for this capture. */
    struct mp_capture *capture = NULL;
    CUresult result = mp_capture_join(stream, &capture);
    if (result != CUDA_SUCCESS)
        return mp_driver_fail(result, "copy in this capture");
    mp_capture_drop(capture);
    if (mp_is_pageable(transfer->host))
        return refuse(MILLPOND_ERROR_UNSUPPORTED, transfer,
                      "the stream is being captured, and the host memory is pageable");
    return explain(mp_transfer_submit(transfer, stream->handle), transfer);
}

static millpond_status copy_entered(const struct mp_transfer *transfer,
                                    const struct mp_stream *stream)
{
    if (stream->key.kind == MP_STREAM_CAPTURING)
        return copy_in_capture(transfer, stream);
    if (stream->key.kind == MP_STREAM_ANY)
        return refuse(MILLPOND_ERROR_UNSUPPORTED, transfer,
                      "a graph capture has made this stream unusable for now");
    bool is_pageable = mp_is_pageable(transfer->host);
    CUresult result = CUDA_SUCCESS;
    if (is_pageable && mp_might_stage(transfer) && mp_stage(transfer, stream, &result))
        return explain(result, transfer);
    result = mp_transfer_submit(transfer, stream->handle);
    if (result == CUDA_SUCCESS && is_pageable && mp_pageable_copies_may_linger)
        result = mp_cuda.stream_synchronize(stream->handle);
    return explain(result, transfer);
}

/* A small copy on a running stream has nothing to gain, and 5% of its time is 300 ns. */
static bool is_plain(const struct mp_transfer *transfer, CUstream stream)
{
    CUcontext current = NULL;
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    return !mp_might_stage(transfer) && !mp_pageable_copies_may_linger &&
           mp_cuda.context_get_current(&current) == CUDA_SUCCESS && current &&
           mp_cuda.stream_is_capturing &&
           mp_cuda.stream_is_capturing(stream, &status) == CUDA_SUCCESS &&
           status == CU_STREAM_CAPTURE_STATUS_NONE;
}

static millpond_status copy_on(const struct mp_transfer *transfer, CUstream stream)
{
    if (is_plain(transfer, stream))
        return explain(mp_transfer_submit(transfer, stream), transfer);
    struct mp_stream entered;
    CUresult result = mp_stream_enter(&entered, stream, NULL);
    if (result != CUDA_SUCCESS)
        return mp_driver_fail(result, "copy on this stream");
    millpond_status status = copy_entered(transfer, &entered);
    mp_stream_leave(&entered);
    return status;
}

static millpond_status copy(struct mp_transfer transfer, millpond_stream stream)
{
    if (transfer.row_bytes == 0 || transfer.rows == 0)
        return MILLPOND_OK;
    const char *fault = stream == MILLPOND_ANY_STREAM
                            ? "a copy needs a stream, and MILLPOND_ANY_STREAM is none"
                            : mp_transfer_normalise(&transfer);
    if (fault)
        return refuse(MILLPOND_ERROR_INVALID_VALUE, &transfer, fault);
    millpond_status status = mp_start();
    if (status != MILLPOND_OK)
        return status;
    struct mp_watch watch = mp_watch_call(stream);
    status = copy_on(&transfer, stream);
    if (mp_watch_stop(&watch) && status == MILLPOND_OK)
        mp_watch_transfer(&watch, transfer, MP_COPY_BY_MILLPOND);
    else if (watch.sink)
        mp_watch_end(&watch);
    return status;
}

millpond_status millpond_upload_2d(void *device, size_t device_pitch, const void *host,
                                   size_t host_pitch, size_t row_bytes, size_t rows,
                                   millpond_stream stream)
{
    return copy((struct mp_transfer){MP_UPLOAD, (char *)host, (uintptr_t)device, host_pitch,
                                     device_pitch, row_bytes, rows},
                stream);
}

millpond_status millpond_download_2d(void *host, size_t host_pitch, const void *device,
                                     size_t device_pitch, size_t row_bytes, size_t rows,
                                     millpond_stream stream)
{
    return copy((struct mp_transfer){MP_DOWNLOAD, host, (uintptr_t)device, host_pitch, device_pitch,
                                     row_bytes, rows},
                stream);
}

millpond_status millpond_upload(void *device, const void *host, size_t bytes,
                                millpond_stream stream)
{
    return millpond_upload_2d(device, bytes, host, bytes, bytes, 1, stream);
}

millpond_status millpond_download(void *host, const void *device, size_t bytes,
                                  millpond_stream stream)
{
    return millpond_download_2d(host, bytes, device, bytes, bytes, 1, stream);
}
