/* The host's waits, and the events that order one stream after another. */
#include "dropin/real.h"
#include "dropin/watch_pools.h"

static CUresult waited(struct mp_watch *watch, CUresult result, enum mp_wait_kind kind,
                       uint64_t object)
{
    if (!mp_watch_stop(watch))
        return result;
    mp_note_driver_pools(watch);
    if (result == CUDA_SUCCESS)
        mp_watch_wait(watch, MP_RECORD_WAIT, kind, object);
    else
        mp_watch_end(watch);
    return result;
}

CUresult cuStreamSynchronize(CUstream stream)
{
    struct mp_watch watch = mp_watch_call(stream);
    return waited(&watch, MP_REAL(cuStreamSynchronize, stream), MP_WAIT_STREAM, 0);
}

CUresult cuStreamSynchronize_ptsz(CUstream stream)
{
    struct mp_watch watch = mp_watch_call(stream ? stream : CU_STREAM_PER_THREAD);
    return waited(&watch, MP_REAL(cuStreamSynchronize_ptsz, stream), MP_WAIT_STREAM, 0);
}

CUresult cuEventSynchronize(CUevent event)
{
    struct mp_watch watch = mp_watch_call(MP_NO_STREAM);
    return waited(&watch, MP_REAL(cuEventSynchronize, event), MP_WAIT_EVENT, (uintptr_t)event);
}

CUresult cuCtxSynchronize(void)
{
    struct mp_watch watch = mp_watch_call(MP_NO_STREAM);
    uint32_t number = watch.sink ? mp_record_context(NULL).context : 0;
    CUresult (*synchronize)(void) = mp_real()->cuCtxSynchronize;
    return waited(&watch, synchronize ? synchronize() : CUDA_ERROR_NOT_SUPPORTED, MP_WAIT_CONTEXT,
                  number);
}

CUresult cuCtxSynchronize_v2(CUcontext context)
{
    struct mp_watch watch = mp_watch_call(MP_NO_STREAM);
    CUresult result = MP_REAL(cuCtxSynchronize_v2, context);
    bool is_known = watch.sink && result == CUDA_SUCCESS;
    return waited(&watch, result, MP_WAIT_CONTEXT,
                  is_known ? mp_record_context(context).context : 0);
}

static CUresult ordered(struct mp_watch *watch, CUresult result, enum mp_event_kind kind,
                        CUevent event)
{
    if (!mp_watch_stop(watch))
        return result;
    if (result == CUDA_SUCCESS && watch->call.stream)
        mp_watch_wait(watch, MP_RECORD_EVENT, kind, (uintptr_t)event);
    else
        mp_watch_end(watch);
    return result;
}

/* The hooks of one call, for both meanings of stream 0. It has an `event` and a `stream`. */
#define ORDERING_FORM(symbol, by_default, kind, parameters, ...)                                   \
    CUresult symbol parameters                                                                     \
    {                                                                                              \
        struct mp_watch watch = mp_watch_call(stream ? stream : (by_default));                     \
        return ordered(&watch, MP_REAL(symbol, __VA_ARGS__), kind, event);                         \
    }
#define ORDERING(symbol, ...)                                                                      \
    ORDERING_FORM(symbol, CU_STREAM_LEGACY, __VA_ARGS__)                                           \
    ORDERING_FORM(symbol##_ptsz, CU_STREAM_PER_THREAD, __VA_ARGS__)

/* clang-format off */
ORDERING(cuEventRecord, MP_EVENT_RECORDED, (CUevent event, CUstream stream), event, stream)
ORDERING(cuEventRecordWithFlags, MP_EVENT_RECORDED,
         (CUevent event, CUstream stream, unsigned flags), event, stream, flags)
ORDERING(cuStreamWaitEvent, MP_EVENT_AWAITED,
         (CUstream stream, CUevent event, unsigned flags), stream, event, flags)
/* clang-format on */
