#include "dropin/gates.h"

#include "dropin/caches.h"
#include "dropin/checked.h"
#include "dropin/real.h"
#include "dropin/settings.h"
#include "os/os.h"
#include "record/watch.h"

#define NAP_NANOSECONDS 20000
#define DEVICE_GATES 64

static atomic_uint captures;

static struct device_gate {
    _Alignas(MP_CACHE_LINE) atomic_uint visits;
    atomic_uint teardowns;
} device_gates[DEVICE_GATES];

static struct device_gate *gate_of(int device)
{
    return &device_gates[(unsigned)device % DEVICE_GATES];
}

bool mp_is_capturing(void)
{
    return atomic_load(&captures) > 0;
}

bool mp_wide_call_begin(struct mp_cache *cache)
{
    atomic_fetch_add(&cache->wide_calls, 1);
    if (!mp_is_capturing())
        return true;
    mp_wide_call_end(cache);
    return false;
}

void mp_wide_call_end(struct mp_cache *cache)
{
    atomic_fetch_sub(&cache->wide_calls, 1);
}

static void capture_is_coming(void)
{
    atomic_fetch_add(&captures, 1);
    for (struct mp_cache *cache = mp_caches(); cache; cache = cache->older) {
        while (atomic_load(&cache->wide_calls) > 0)
            mp_os_sleep(NAP_NANOSECONDS);
    }
}

static CUresult capture_began(CUresult result)
{
    if (result != CUDA_SUCCESS)
        atomic_fetch_sub(&captures, 1);
    return result;
}

#define BEGIN_CAPTURE(symbol, ...)                                                                 \
    (capture_is_coming(), capture_began(MP_REAL(symbol, __VA_ARGS__)))

CUresult cuStreamBeginCapture(CUstream stream)
{
    return BEGIN_CAPTURE(cuStreamBeginCapture, stream);
}

CUresult cuStreamBeginCapture_ptsz(CUstream stream)
{
    return BEGIN_CAPTURE(cuStreamBeginCapture_ptsz, stream);
}

CUresult cuStreamBeginCapture_v2(CUstream stream, int mode)
{
    return BEGIN_CAPTURE(cuStreamBeginCapture_v2, stream, mode);
}

CUresult cuStreamBeginCapture_v2_ptsz(CUstream stream, int mode)
{
    return BEGIN_CAPTURE(cuStreamBeginCapture_v2_ptsz, stream, mode);
}

CUresult cuStreamBeginCaptureToGraph(CUstream stream, CUgraph graph, void *nodes, void *edges,
                                     size_t count, int mode)
{
    return BEGIN_CAPTURE(cuStreamBeginCaptureToGraph, stream, graph, nodes, edges, count, mode);
}

CUresult cuStreamBeginCaptureToGraph_ptsz(CUstream stream, CUgraph graph, void *nodes, void *edges,
                                          size_t count, int mode)
{
    return BEGIN_CAPTURE(cuStreamBeginCaptureToGraph_ptsz, stream, graph, nodes, edges, count,
                         mode);
}

static bool is_in_capture(CUstream stream)
{
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    return mp_dropin_is_on() && mp_is_capturing() && mp_cuda.stream_is_capturing &&
           mp_cuda.stream_is_capturing(stream, &status) == CUDA_SUCCESS &&
           status != CU_STREAM_CAPTURE_STATUS_NONE;
}

/* Some errors end the capture and some do not, so ask the stream. */
static CUresult end_capture(CUresult (*end)(CUstream, CUgraph *), CUstream stream, CUgraph *graph)
{
    bool was_in_capture = is_in_capture(stream);
    CUresult result = end ? end(stream, graph) : CUDA_ERROR_NOT_SUPPORTED;
    if (was_in_capture && !is_in_capture(stream))
        atomic_fetch_sub(&captures, 1);
    return result;
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph *graph)
{
    return end_capture(mp_real()->cuStreamEndCapture, stream, graph);
}

CUresult cuStreamEndCapture_ptsz(CUstream stream, CUgraph *graph)
{
    return end_capture(mp_real()->cuStreamEndCapture_ptsz, stream ? stream : CU_STREAM_PER_THREAD,
                       graph);
}

/* We cannot tell which contexts a green one shares its memory with, so stand back for good. */
CUresult cuGreenCtxCreate(void *context, void *resources, CUdevice device, unsigned flags)
{
    return BEGIN_CAPTURE(cuGreenCtxCreate, context, resources, device, flags);
}

bool mp_visit_begin(struct mp_visit *visit, struct mp_context *context)
{
    struct device_gate *gate = gate_of(context->device);
    visit->device = context->device;
    atomic_fetch_add(&gate->visits, 1);
    if (atomic_load(&gate->teardowns) > 0 || !mp_context_is_alive(context) ||
        mp_cuda.context_push(context->handle) != CUDA_SUCCESS) {
        atomic_fetch_sub(&gate->visits, 1);
        return false;
    }
    visit->relaxation = mp_relax();
    return true;
}

void mp_visit_end(struct mp_visit *visit)
{
    CUcontext popped = NULL;
    mp_relax_end(visit->relaxation);
    mp_cuda.context_pop(&popped);
    atomic_fetch_sub(&gate_of(visit->device)->visits, 1);
}

static void teardown_is_coming(int device)
{
    struct device_gate *gate = gate_of(device);
    atomic_fetch_add(&gate->teardowns, 1);
    while (mp_dropin_is_on() && atomic_load(&gate->visits) > 0)
        mp_os_sleep(NAP_NANOSECONDS);
}

static CUresult teardown_ended(int device, CUresult result)
{
    atomic_fetch_sub(&gate_of(device)->teardowns, 1);
    if (mp_is_recording() && mp_dropin_is_on())
        mp_record_context_ends();
    return result;
}

#define TEAR_DOWN(device, symbol, argument)                                                        \
    (teardown_is_coming(device), teardown_ended(device, MP_REAL(symbol, argument)))

/* A context that has no record is never visited, so any gate will do. */
static int device_of(CUcontext handle)
{
    const struct mp_context *context = mp_contexts();
    while (context && context->handle != handle)
        context = context->older;
    return context ? context->device : DEVICE_GATES - 1;
}

CUresult cuCtxDestroy(CUcontext context)
{
    int device = device_of(context);
    mp_dropin_inspect(context, device);
    return TEAR_DOWN(device, cuCtxDestroy, context);
}

CUresult cuCtxDestroy_v2(CUcontext context)
{
    int device = device_of(context);
    mp_dropin_inspect(context, device);
    return TEAR_DOWN(device, cuCtxDestroy_v2, context);
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device)
{
    mp_dropin_inspect(NULL, device);
    return TEAR_DOWN(device, cuDevicePrimaryCtxRelease, device);
}

CUresult cuDevicePrimaryCtxRelease_v2(CUdevice device)
{
    mp_dropin_inspect(NULL, device);
    return TEAR_DOWN(device, cuDevicePrimaryCtxRelease_v2, device);
}

CUresult cuDevicePrimaryCtxReset(CUdevice device)
{
    mp_dropin_inspect(NULL, device);
    return TEAR_DOWN(device, cuDevicePrimaryCtxReset, device);
}

CUresult cuDevicePrimaryCtxReset_v2(CUdevice device)
{
    mp_dropin_inspect(NULL, device);
    return TEAR_DOWN(device, cuDevicePrimaryCtxReset_v2, device);
}
