#include "record/places.h"

#include "order/stream.h"
#include "os/os.h"
#include "record/file.h"
#include "record/memo.h"

#include <stdlib.h>

/* Where neither the tracer nor the driver numbers a stream, ours stay clear of the tracer's. */
#define FIRST_OWN_STREAM 1000000U

struct known_context {
    struct known_context *older;
    struct mp_context *context;
    uint32_t number;
    atomic_bool has_ended;
};

uint32_t (*mp_tracer_stream_number)(CUcontext context, CUstream stream);
bool mp_sees_every_call;

/* Guards additions to both. Readers of the contexts take no lock. */
static struct mp_lock lock;
static _Atomic(struct known_context *) contexts;
static struct mp_memo streams;

/* The low half counts the changes in progress, and the high half those that have begun. */
static _Atomic uint64_t changes;

void mp_record_change(int step)
{
    atomic_fetch_add(&changes, step > 0 ? ((uint64_t)1 << 32) + 1 : UINT64_MAX);
}

/* The context is current, and the thread is in relaxed capture mode. */
static void write_usage(uint32_t device, enum mp_usage_kind kind, uint32_t own_changes)
{
    size_t free_bytes = 0;
    size_t total_bytes = 0;
    uint64_t before = atomic_load(&changes);
    if (mp_cuda.mem_get_info(&free_bytes, &total_bytes) != CUDA_SUCCESS)
        return;
    struct mp_usage_record record = {MP_HEAD(mp_usage_record, MP_RECORD_USAGE, kind),
                                     mp_os_nanoseconds(), total_bytes - free_bytes, device,
                                     .is_blurred = (uint32_t)before > own_changes ||
                                                   atomic_load(&changes) != before};
    mp_file_write(&record.head);
}

void mp_record_context_ends(void)
{
    for (struct known_context *known = atomic_load(&contexts); known; known = known->older) {
        if (mp_context_is_alive(known->context) || atomic_exchange(&known->has_ended, true))
            continue;
        struct mp_context_end_record record = {
            MP_HEAD(mp_context_end_record, MP_RECORD_CONTEXT_END, 0), mp_os_nanoseconds(),
            known->number, (uint32_t)known->context->device};
        mp_file_write(&record.head);
    }
}

bool mp_device_has_context(uint32_t device)
{
    const struct known_context *known = atomic_load(&contexts);
    while (known && (atomic_load(&known->has_ended) || (uint32_t)known->context->device != device))
        known = known->older;
    return known != NULL;
}

static const struct known_context *find(CUcontext handle)
{
    const struct known_context *known = atomic_load(&contexts);
    while (known && (known->context->handle != handle || !mp_context_is_alive(known->context)))
        known = known->older;
    return known;
}

/* The context is current. A reading shows that it is alive, so that its record revives nothing. */
static const struct known_context *add(CUcontext handle)
{
    size_t bytes[2];
    struct known_context *known = calloc(1, sizeof *known);
    if (!known || mp_cuda.mem_get_info(&bytes[0], &bytes[1]) != CUDA_SUCCESS ||
        mp_context_of_current(handle, &known->context) != CUDA_SUCCESS ||
        known->context->device >= MP_MOST_DEVICES) {
        free(known);
        return NULL;
    }
    mp_record_context_ends();
    uint32_t device = (uint32_t)known->context->device;
    if (mp_sees_every_call)
        write_usage(device,
                    mp_device_has_context(device) ? MP_USAGE_AFTER_CODE : MP_USAGE_AFTER_CONTEXT,
                    0);
    known->older = atomic_load(&contexts);
    known->number = known->older ? known->older->number + 1 : 1;
    atomic_store(&contexts, known);
    return known;
}

struct mp_place_of_work mp_record_context(CUcontext context)
{
    if (!context && (mp_cuda.context_get_current(&context) != CUDA_SUCCESS || !context))
        return (struct mp_place_of_work){0};
    const struct known_context *known = find(context);
    if (!known && mp_cuda.context_push(context) == CUDA_SUCCESS) {
        struct mp_relaxation relaxation = mp_relax();
        mp_lock(&lock);
        known = find(context);
        known = known ? known : add(context);
        mp_unlock(&lock);
        mp_relax_end(relaxation);
        mp_cuda.context_pop(&context);
    }
    if (!known)
        return (struct mp_place_of_work){0};
    return (struct mp_place_of_work){known->number, (uint32_t)known->context->device};
}

void mp_record_usage(CUcontext context, enum mp_usage_kind kind)
{
    struct mp_place_of_work place = mp_record_context(context);
    if (!place.context || (context && mp_cuda.context_push(context) != CUDA_SUCCESS))
        return;
    struct mp_relaxation relaxation = mp_relax();
    write_usage(place.device, kind, 1);
    mp_relax_end(relaxation);
    if (context)
        mp_cuda.context_pop(&context);
}

static uint32_t add_stream(CUstream stream, uint64_t key, uint32_t id)
{
    static uint32_t unnumbered = FIRST_OWN_STREAM;
    CUcontext context = NULL;
    unsigned flags = 0;
    int priority = 0;
    if (mp_cuda.stream_get_context)
        mp_cuda.stream_get_context(stream, &context);
    mp_cuda.stream_get_flags(stream, &flags);
    mp_cuda.stream_get_priority(stream, &priority);
    struct mp_place_of_work place = mp_record_context(context);
    enum mp_stream_record_kind kind =
        flags & CU_STREAM_NON_BLOCKING ? MP_STREAM_NON_BLOCKING : MP_STREAM_BLOCKING;
    struct mp_stream_record record = {
        MP_HEAD(mp_stream_record, MP_RECORD_STREAM,
                stream == CU_STREAM_LEGACY ? MP_STREAM_LEGACY : kind),
        mp_tracer_stream_number ? mp_tracer_stream_number(context, stream) : id, place.context,
        place.device, priority};

    mp_lock(&lock);
    uint32_t number = (uint32_t)mp_memo_find(&streams, key);
    if (!number && !record.stream)
        record.stream = unnumbered++;
    if (!number && place.context && mp_memo_add(&streams, key, record.stream)) {
        number = record.stream;
        mp_file_write(&record.head);
    }
    mp_unlock(&lock);
    return number;
}

/* Without ids, a stream passes for the one that last had its handle. */
static uint64_t key_without_id(CUstream stream)
{
    static _Thread_local char this_thread;
    uint64_t parts[] = {stream == CU_STREAM_PER_THREAD ? (uintptr_t)&this_thread
                                                       : (uintptr_t)stream,
                        mp_stream_is_default(stream) ? mp_record_context(NULL).context : 0};
    return mp_memo_key(parts, sizeof parts);
}

uint32_t mp_record_stream(CUstream stream)
{
    static _Thread_local struct {
        uint64_t key;
        uint32_t number;
    } last;
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    unsigned long long id = 0;
    stream = stream ? stream : CU_STREAM_LEGACY;
    if (stream == MILLPOND_ANY_STREAM ||
        (mp_cuda.stream_is_capturing &&
         mp_cuda.stream_is_capturing(stream, &status) != CUDA_SUCCESS) ||
        status != CU_STREAM_CAPTURE_STATUS_NONE ||
        (mp_cuda.stream_get_id && mp_cuda.stream_get_id(stream, &id) != CUDA_SUCCESS))
        return 0;
    uint64_t key = mp_cuda.stream_get_id ? id : key_without_id(stream);
    if (last.number && last.key == key)
        return last.number;
    mp_lock(&lock);
    last.number = (uint32_t)mp_memo_find(&streams, key);
    mp_unlock(&lock);
    last.key = key;
    if (!last.number)
        last.number = add_stream(stream, key, (uint32_t)id);
    return last.number;
}
