/* CUDA arrays. The driver does not tell their size, so it is worked out from their shape. */
#include "dropin/retry.h"
#include "dropin/watch_memory.h"

/* From the driver's CUarray_format. Packed and compressed formats count as one byte a channel. */
static uint64_t channel_bytes(unsigned format)
{
    switch (format) {
    case CU_AD_FORMAT_UNSIGNED_INT16:
    case CU_AD_FORMAT_SIGNED_INT16:
    case CU_AD_FORMAT_HALF:
        return 2;
    case CU_AD_FORMAT_UNSIGNED_INT32:
    case CU_AD_FORMAT_SIGNED_INT32:
    case CU_AD_FORMAT_FLOAT:
        return 4;
    default:
        return 1;
    }
}

static uint64_t bytes_of(const CUDA_ARRAY3D_DESCRIPTOR *shape, unsigned levels)
{
    /* The memory of such an array is mapped to it later, from cuMemCreate. */
    if (shape->Flags & (CUDA_ARRAY3D_SPARSE | CUDA_ARRAY3D_DEFERRED_MAPPING))
        return 0;
    bool has_layers = shape->Flags & (CUDA_ARRAY3D_LAYERED | CUDA_ARRAY3D_CUBEMAP);
    uint64_t elements = 0;
    for (unsigned level = 0; level < levels && level < 32; level++)
        elements += mp_max(1, shape->Width >> level) * mp_max(1, shape->Height >> level) *
                    mp_max(1, shape->Depth >> (has_layers ? 0 : level));
    return elements * shape->NumChannels * channel_bytes(shape->Format);
}

static CUresult watched(struct mp_watch *watch, CUresult result, void *const *handle,
                        const CUDA_ARRAY3D_DESCRIPTOR *shape, unsigned levels)
{
    struct mp_block_note block = {.kind = MP_MEMORY_ARRAY};
    if (result == CUDA_SUCCESS)
        block.address = (uintptr_t)*handle;
    if (result == CUDA_SUCCESS || result == CUDA_ERROR_OUT_OF_MEMORY)
        block.bytes = bytes_of(shape, levels);
    return mp_watched_block(watch, result, block);
}

CUresult cuArrayCreate_v2(void **array, const CUDA_ARRAY_DESCRIPTOR *shape)
{
    struct mp_watch watch = mp_watch_memory(MP_NO_STREAM);
    CUresult result = CUDA_SUCCESS;
    MP_RETRYING(result, cuArrayCreate_v2, array, shape);
    CUDA_ARRAY3D_DESCRIPTOR flat = {0};
    if (shape)
        flat = (CUDA_ARRAY3D_DESCRIPTOR){shape->Width,  shape->Height,      0,
                                         shape->Format, shape->NumChannels, 0};
    return watched(&watch, result, array, &flat, 1);
}

CUresult cuArray3DCreate_v2(void **array, const CUDA_ARRAY3D_DESCRIPTOR *shape)
{
    struct mp_watch watch = mp_watch_memory(MP_NO_STREAM);
    CUresult result = CUDA_SUCCESS;
    MP_RETRYING(result, cuArray3DCreate_v2, array, shape);
    return watched(&watch, result, array, shape, 1);
}

CUresult cuMipmappedArrayCreate(void **array, const CUDA_ARRAY3D_DESCRIPTOR *shape, unsigned levels)
{
    struct mp_watch watch = mp_watch_memory(MP_NO_STREAM);
    CUresult result = CUDA_SUCCESS;
    MP_RETRYING(result, cuMipmappedArrayCreate, array, shape, levels);
    return watched(&watch, result, array, shape, levels);
}

CUresult cuArrayDestroy(void *array)
{
    struct mp_watch watch = mp_watch_memory(MP_NO_STREAM);
    return mp_watched_free(&watch, MP_REAL(cuArrayDestroy, array), (uintptr_t)array);
}

CUresult cuMipmappedArrayDestroy(void *array)
{
    struct mp_watch watch = mp_watch_memory(MP_NO_STREAM);
    return mp_watched_free(&watch, MP_REAL(cuMipmappedArrayDestroy, array), (uintptr_t)array);
}
