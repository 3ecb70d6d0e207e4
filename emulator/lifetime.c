/* How contexts begin and end: creation, the primary context's count, and reset. */
#include "allocation.h"
#include "calls.h"
#include "event.h"
#include "report.h"
#include "stream.h"

/* What a GPU showed in use once a context existed. */
#define CONTEXT_BYTES (526 * MIB)

struct primary {
    struct context *context;
    unsigned retains;
};

static struct primary primaries[DEVICE_LIMIT];
static uint64_t last_context_id;

static struct context *new_context(CUdevice device)
{
    struct context *context = table_create(&context_table);
    context->device = device;
    return context;
}

/* The caller has taken the context's device memory. */
static void start(struct context *context)
{
    POKE(context->legacy_stream, stream_create(context, STREAM_LEGACY));
    POKE(context->id, ++last_context_id);
    live_add(LIVE_CONTEXTS, 1);
}

static void end_peerings(struct context *context)
{
    for (uint32_t index = 0; index < context_table.slots; index++) {
        struct context *other = table_at(&context_table, index);
        if (other)
            other->peers[context->device] = false;
    }
    for (size_t device = 0; device < DEVICE_LIMIT; device++)
        context->peers[device] = false;
}

/* Returns false if the context was not active, or another thread stopped it first. */
static bool stop(struct context *context)
{
    uint64_t id = PEEK(context->id);
    context_wait(context);
    if (id == 0 || PEEK(context->id) != id)
        return false;
    POKE(context->id, 0);
    while (context->streams.first)
        stream_destroy(CONTAINER(context->streams.first, struct stream, in_context));
    clock_clear(&context->orphans);
    clock_clear(&context->blocking_orphans);
    events_end_context(context);
    allocations_end_context(context);
    end_peerings(context);
    device_give(context->device, CONTEXT_BYTES);
    live_add(LIVE_CONTEXTS, -1);
    return true;
}

CUresult cuCtxCreate_v2(CUcontext *handle, unsigned flags, CUdevice device)
{
    ENTER(cuCtxCreate_v2);
    (void)flags;
    if (!handle)
        return CUDA_ERROR_INVALID_VALUE;
    TRY(device_check(device));
    TRY(device_take(device, CONTEXT_BYTES));
    struct context *context = new_context(device);
    start(context);
    *handle = object_handle(&context->object);
    context_push(*handle);
    return CUDA_SUCCESS;
}

CUresult cuCtxDestroy_v2(CUcontext handle)
{
    ENTER(cuCtxDestroy_v2);
    struct context *context = NULL;
    TRY(context_find(handle, &context));
    if (context->is_primary)
        return CUDA_ERROR_INVALID_CONTEXT;
    struct context *current = NULL;
    if (context_current(&current) == CUDA_SUCCESS && current == context)
        this_thread()->context_count--;
    if (!stop(context))
        return CUDA_ERROR_CONTEXT_IS_DESTROYED;
    table_destroy(&context_table, &context->object);
    return CUDA_SUCCESS;
}

static bool is_active(const struct primary *primary)
{
    return primary->context && PEEK(primary->context->id) != 0;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *handle, CUdevice device)
{
    ENTER(cuDevicePrimaryCtxRetain);
    if (!handle)
        return CUDA_ERROR_INVALID_VALUE;
    TRY(device_check(device));
    struct primary *primary = &primaries[device];
    if (!primary->context) {
        primary->context = new_context(device);
        primary->context->is_primary = true;
    }
    if (!is_active(primary)) {
        TRY(device_take(device, CONTEXT_BYTES));
        start(primary->context);
    }
    primary->retains++;
    *handle = object_handle(&primary->context->object);
    return CUDA_SUCCESS;
}

static CUresult release_primary(CUdevice device)
{
    TRY(device_check(device));
    struct primary *primary = &primaries[device];
    if (primary->retains == 0)
        return CUDA_ERROR_INVALID_CONTEXT;
    /* Another thread may retain the context while this one waits for its work. */
    if (primary->retains == 1)
        context_wait(primary->context);
    if (primary->retains > 0 && --primary->retains == 0)
        stop(primary->context);
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device)
{
    ENTER(cuDevicePrimaryCtxRelease);
    return release_primary(device);
}

CUresult cuDevicePrimaryCtxRelease_v2(CUdevice device)
{
    ENTER(cuDevicePrimaryCtxRelease_v2);
    return release_primary(device);
}

/* The count of retains stays as it is, except in the call's first version. */
static CUresult reset_primary(CUdevice device)
{
    TRY(device_check(device));
    if (is_active(&primaries[device]))
        stop(primaries[device].context);
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxReset(CUdevice device)
{
    ENTER(cuDevicePrimaryCtxReset);
    TRY(reset_primary(device));
    primaries[device].retains = 0;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxReset_v2(CUdevice device)
{
    ENTER(cuDevicePrimaryCtxReset_v2);
    return reset_primary(device);
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned *flags, int *active)
{
    ENTER(cuDevicePrimaryCtxGetState);
    if (!flags || !active)
        return CUDA_ERROR_INVALID_VALUE;
    TRY(device_check(device));
    *flags = 0;
    *active = is_active(&primaries[device]);
    return CUDA_SUCCESS;
}
