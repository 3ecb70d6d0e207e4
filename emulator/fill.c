/* Fills. They wait only where CUDA does, since a wait orders later work and would hide a race. */
#include "calls.h"
#include "queue.h"
#include "space.h"
#include "stream.h"

#define EVERY_BYTE 0x01010101U

static CUresult fill(CUdeviceptr target, uint32_t pattern, size_t bytes, CUstream stream)
{
    struct work work = {
        .kind = WORK_FILL, .target.address = target, .bytes = bytes, .value = pattern};
    return stream_use_and_submit(stream, &work);
}

static CUresult fill_words(CUdeviceptr target, uint32_t word, size_t count, CUstream stream)
{
    if (target % sizeof word != 0 || count > SIZE_MAX / sizeof word)
        return CUDA_ERROR_INVALID_VALUE;
    return fill(target, word, count * sizeof word, stream);
}

/* A fill without a stream waits only if the host can see its target. */
static CUresult wait_if_pinned(CUdeviceptr target)
{
    if (!region_is_pinned(space_find(target)))
        return CUDA_SUCCESS;
    struct stream *legacy = NULL;
    TRY(stream_find(NULL, &legacy));
    queue_wait(&legacy->clock);
    return CUDA_SUCCESS;
}

CUresult cuMemsetD8_v2(CUdeviceptr target, unsigned char byte, size_t count)
{
    ENTER(cuMemsetD8_v2);
    TRY(fill(target, byte * EVERY_BYTE, count, NULL));
    return wait_if_pinned(target);
}

CUresult cuMemsetD32_v2(CUdeviceptr target, unsigned word, size_t count)
{
    ENTER(cuMemsetD32_v2);
    TRY(fill_words(target, word, count, NULL));
    return wait_if_pinned(target);
}

CUresult cuMemsetD8Async(CUdeviceptr target, unsigned char byte, size_t count, CUstream stream)
{
    ENTER(cuMemsetD8Async);
    return fill(target, byte * EVERY_BYTE, count, stream);
}

CUresult cuMemsetD32Async(CUdeviceptr target, unsigned word, size_t count, CUstream stream)
{
    ENTER(cuMemsetD32Async);
    return fill_words(target, word, count, stream);
}

CUresult cuStreamWriteValue32_v2(CUstream stream, CUdeviceptr target, uint32_t word, unsigned flags)
{
    ENTER(cuStreamWriteValue32_v2);
    return flags > 1 ? CUDA_ERROR_INVALID_VALUE : fill_words(target, word, 1, stream);
}
