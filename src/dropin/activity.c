/*
 * The library may be of any version from 11.6 on. Its records have only grown at their ends, so the
 * oldest struct that has our fields reads them all.
 */
#include "dropin/activity.h"

#include "os/os.h"
#include "os/size.h"
#include "record/file.h"
#include "record/tables.h"

#include <cupti.h>
#include <stdio.h>
#include <stdlib.h>

/* About 4,000 kernels. */
#define BUFFER_BYTES MP_MIB
#define BATCH_RECORDS 256

/* Older headers lack the names of these. */
#define OVERHEAD_MODULE_LOADING (4 << 16)
#define OVERHEAD_FUNCTION_LOADING (5 << 16)
#define OVERHEAD_COMMAND_BUFFER_FULL (6 << 16)

/* clang-format off */
#define CUPTI_CALLS(CALL) \
    CALL(cuptiGetResultString) CALL(cuptiSetThreadIdType) CALL(cuptiGetStreamIdEx) \
    CALL(cuptiActivityRegisterCallbacks) CALL(cuptiActivityRegisterTimestampCallback) \
    CALL(cuptiActivityEnableLatencyTimestamps) CALL(cuptiActivityEnable) \
    CALL(cuptiActivityDisable) CALL(cuptiActivityGetNextRecord) CALL(cuptiActivityFlushAll)
/* clang-format on */

static struct {
/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define FIELD(name) __typeof__(name) *name;
    CUPTI_CALLS(FIELD)
} cupti;

static const CUpti_ActivityKind kinds[] = {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                           CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMSET,
                                           CUPTI_ACTIVITY_KIND_OVERHEAD};

#define KIND_COUNT (sizeof kinds / sizeof kinds[0])

static void CUPTIAPI give_buffer(uint8_t **buffer, size_t *bytes, size_t *most_records)
{
    *buffer = malloc(BUFFER_BYTES);
    *bytes = *buffer ? BUFFER_BYTES : 0;
    *most_records = 0;
}

static struct mp_work_record work(enum mp_work_kind kind, uint64_t start, uint64_t end,
                                  uint32_t stream, uint32_t device)
{
    return (struct mp_work_record){MP_HEAD(mp_work_record, MP_RECORD_WORK, kind), .start = start,
                                   .end = end, .stream = stream, .device = device};
}

/* Its end is 0 if the activity is no work, or has not finished. */
static struct mp_work_record work_of(const CUpti_Activity *activity)
{
    if (activity->kind == CUPTI_ACTIVITY_KIND_MEMCPY) {
        const CUpti_ActivityMemcpy *copy = (const void *)activity;
        return work(MP_WORK_COPY, copy->start, copy->end, copy->streamId, copy->deviceId);
    }
    if (activity->kind == CUPTI_ACTIVITY_KIND_MEMSET) {
        const CUpti_ActivityMemset *fill = (const void *)activity;
        return work(MP_WORK_FILL, fill->start, fill->end, fill->streamId, fill->deviceId);
    }
    if (activity->kind != CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)
        return (struct mp_work_record){0};
    const CUpti_ActivityKernel4 *kernel = (const void *)activity;
    struct mp_work_record record =
        work(MP_WORK_KERNEL, kernel->start, kernel->end, kernel->streamId, kernel->deviceId);
    record.queued = kernel->queued;
    record.submitted = kernel->submitted;
    record.name = mp_record_text(kernel->name);
    return record;
}

static enum mp_overhead_kind kind_of(const CUpti_ActivityOverhead *overhead)
{
    switch ((int)overhead->overheadKind) {
    case CUPTI_ACTIVITY_OVERHEAD_DRIVER_COMPILER:
    case OVERHEAD_MODULE_LOADING:
    case OVERHEAD_FUNCTION_LOADING:
        return MP_OVERHEAD_LOADING;
    case OVERHEAD_COMMAND_BUFFER_FULL:
        return MP_OVERHEAD_FULL_QUEUE;
    default:
        return MP_OVERHEAD_TRACER;
    }
}

static void write_overhead(const CUpti_ActivityOverhead *overhead)
{
    struct mp_overhead_record record = {
        MP_HEAD(mp_overhead_record, MP_RECORD_OVERHEAD, kind_of(overhead)), overhead->start,
        overhead->end, .thread = overhead->objectId.pt.threadId};
    if (overhead->objectKind == CUPTI_ACTIVITY_OBJECT_THREAD && record.start > 0 &&
        record.end > record.start)
        mp_file_write(&record.head);
}

static void CUPTIAPI take_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t bytes,
                                 size_t used_bytes)
{
    (void)context, (void)stream, (void)bytes;
    struct mp_work_record batch[BATCH_RECORDS];
    size_t count = 0;
    CUpti_Activity *activity = NULL;
    while (cupti.cuptiActivityGetNextRecord(buffer, used_bytes, &activity) == CUPTI_SUCCESS) {
        if (activity->kind == CUPTI_ACTIVITY_KIND_OVERHEAD)
            write_overhead((const void *)activity);
        batch[count] = work_of(activity);
        if (batch[count].start > 0 && batch[count].end > 0)
            mp_record_seal(&batch[count++].head);
        if (count == BATCH_RECORDS) {
            mp_file_append(batch, sizeof batch);
            count = 0;
        }
    }
    mp_file_append(batch, count * sizeof batch[0]);
    free(buffer);
}

static CUptiResult enable(void)
{
    CUptiResult result = cupti.cuptiSetThreadIdType(CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM);
    if (result == CUPTI_SUCCESS)
        result = cupti.cuptiActivityRegisterTimestampCallback(mp_os_nanoseconds);
    if (result == CUPTI_SUCCESS)
        result = cupti.cuptiActivityEnableLatencyTimestamps(1);
    if (result == CUPTI_SUCCESS)
        result = cupti.cuptiActivityRegisterCallbacks(give_buffer, take_buffer);
    for (size_t i = 0; i < KIND_COUNT && result == CUPTI_SUCCESS; i++)
        result = cupti.cuptiActivityEnable(kinds[i]);
    return result;
}

const char *mp_cupti_start(void *library)
{
    static char cause[160];
    bool is_whole = true;
#define FIND(name)                                                                                 \
    is_whole &= (cupti.name = (__typeof__(cupti.name))mp_os_library_find(library, #name)) != NULL;
    CUPTI_CALLS(FIND)
    if (!is_whole)
        return "the CUPTI that was found is older than 11.6";
    CUptiResult result = enable();
    if (result == CUPTI_SUCCESS)
        return NULL;
    const char *name = "an unknown error";
    cupti.cuptiGetResultString(result, &name);
    snprintf(cause, sizeof cause, "CUPTI refused with %s; it serves one profiler at a time", name);
    return cause;
}

uint32_t mp_cupti_stream_number(CUcontext context, CUstream stream)
{
    uint32_t number = 0;
    bool is_per_thread = stream == CU_STREAM_PER_THREAD;
    CUstream named = is_per_thread || stream == CU_STREAM_LEGACY ? NULL : stream;
    cupti.cuptiGetStreamIdEx(context, named, is_per_thread, &number);
    return number;
}

void mp_cupti_flush(void)
{
    cupti.cuptiActivityFlushAll(0);
}

void mp_cupti_finish(void)
{
    cupti.cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
}

void mp_cupti_disable(void)
{
    for (size_t i = 0; i < KIND_COUNT; i++)
        cupti.cuptiActivityDisable(kinds[i]);
}
