/* The names and descriptions of results. These calls work in every state of the process. */
#include "calls.h"

#define RESULT(name) name, #name

struct description {
    CUresult result;
    const char *name;
    const char *text;
};

static const struct description descriptions[] = {
    {RESULT(CUDA_SUCCESS), "no error"},
    {RESULT(CUDA_ERROR_INVALID_VALUE), "invalid argument"},
    {RESULT(CUDA_ERROR_OUT_OF_MEMORY), "out of memory"},
    {RESULT(CUDA_ERROR_NOT_INITIALIZED), "initialization error"},
    {RESULT(CUDA_ERROR_DEINITIALIZED), "driver shutting down"},
    {RESULT(CUDA_ERROR_STUB_LIBRARY), "the driver is a stub library"},
    {RESULT(CUDA_ERROR_NO_DEVICE), "no CUDA-capable device is detected"},
    {RESULT(CUDA_ERROR_INVALID_DEVICE), "invalid device ordinal"},
    {RESULT(CUDA_ERROR_INVALID_CONTEXT), "invalid device context"},
    {RESULT(CUDA_ERROR_PEER_ACCESS_UNSUPPORTED), "these devices cannot be peers"},
    {RESULT(CUDA_ERROR_INVALID_HANDLE), "invalid resource handle"},
    {RESULT(CUDA_ERROR_ILLEGAL_STATE), "not possible in the present state"},
    {RESULT(CUDA_ERROR_NOT_FOUND), "not found"},
    {RESULT(CUDA_ERROR_NOT_READY), "device not ready"},
    {RESULT(CUDA_ERROR_ILLEGAL_ADDRESS), "illegal memory access"},
    {RESULT(CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED), "peer access is already enabled"},
    {RESULT(CUDA_ERROR_PEER_ACCESS_NOT_ENABLED), "peer access is not enabled"},
    {RESULT(CUDA_ERROR_CONTEXT_IS_DESTROYED), "context is destroyed"},
    {RESULT(CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED), "the memory is already registered"},
    {RESULT(CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED), "the memory is not registered"},
    {RESULT(CUDA_ERROR_NOT_PERMITTED), "operation not permitted"},
    {RESULT(CUDA_ERROR_NOT_SUPPORTED), "operation not supported"},
    {RESULT(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED), "not permitted during a capture"},
    {RESULT(CUDA_ERROR_STREAM_CAPTURE_INVALIDATED), "an earlier error destroyed the capture"},
    {RESULT(CUDA_ERROR_STREAM_CAPTURE_MERGE), "two captures would merge"},
    {RESULT(CUDA_ERROR_STREAM_CAPTURE_UNMATCHED), "the capture began on another stream"},
    {RESULT(CUDA_ERROR_STREAM_CAPTURE_UNJOINED), "the capture has unjoined work"},
    {RESULT(CUDA_ERROR_STREAM_CAPTURE_ISOLATION), "the capture would depend on work outside it"},
    {RESULT(CUDA_ERROR_STREAM_CAPTURE_IMPLICIT), "the legacy stream would depend on a capture"},
    {RESULT(CUDA_ERROR_CAPTURED_EVENT), "the event was last recorded in a capture"},
    {RESULT(CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD), "the capture began on another thread"},
    {RESULT(CUDA_ERROR_UNKNOWN), "unknown error"},
};

static const struct description *describe(CUresult result)
{
    static const struct description unknown;
    for (size_t i = 0; i < COUNT_OF(descriptions); i++) {
        if (descriptions[i].result == result)
            return &descriptions[i];
    }
    return &unknown;
}

static CUresult answer(const char **target, const char *words)
{
    if (target)
        *target = words;
    return target && words ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorName(CUresult result, const char **name)
{
    call_count(CALL_cuGetErrorName);
    return answer(name, describe(result)->name);
}

CUresult cuGetErrorString(CUresult result, const char **text)
{
    call_count(CALL_cuGetErrorString);
    return answer(text, describe(result)->text);
}
