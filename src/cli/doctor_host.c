/* Gets a buffer of each kind of host memory in turn, and times the passes over it. */
#include "cli/doctor_exam.h"
#include "cli/doctor_passes.h"

/* Staged copies reach their full speed from 16 MiB. */
#define BUFFER_BYTES (64 * MP_MIB)
/* 22 ms for uncached memory at 12 MB/s. */
#define LEAST_BYTES (256 * MP_KIB)
/* The emulator gets only what shows that every path works. */
#define EMULATED_ROWS 16
/* A buffer takes at most this part of what is free, which an integrated GPU shares with it. */
#define PARTS_OF_FREE 4
/* A stride that reaches every page, since no system has smaller ones. */
#define SMALLEST_PAGE_BYTES 4096

struct bench {
    struct mp_doctor_exam *exam;
    struct mp_doctor_buffers buffers;
    size_t most_bytes;
    size_t host_bytes;
    size_t device_bytes;
    size_t rows;
};

static size_t fitting_bytes(const struct bench *bench)
{
    size_t bytes = bench->most_bytes;
    while (bytes > bench->exam->report->free_bytes / PARTS_OF_FREE && bytes > LEAST_BYTES)
        bytes /= 2;
    return bytes;
}

static void take_device_buffer(struct bench *bench)
{
    if (!mp_doctor_has_time(bench->exam, "copies"))
        return;
    size_t bytes = fitting_bytes(bench);
    CUresult result = mp_cuda.mem_alloc(&bench->buffers.device, bytes);
    if (mp_doctor_succeeded(bench->exam, "copies", mp_status_of(result, "allocate a buffer")))
        bench->device_bytes = bytes;
}

static void time_pass(struct bench *bench, enum mp_doctor_memory memory, enum mp_doctor_speed speed,
                      size_t least_bytes, size_t most_bytes)
{
    const mp_doctor_pass *passes =
        memory == MP_PROBED_PAGEABLE ? mp_doctor_driver_passes : mp_doctor_millpond_passes;
    struct mp_doctor_job job = {passes[speed], &bench->buffers, least_bytes, most_bytes};
    double seconds = mp_doctor_measure(bench->exam, mp_doctor_memories[memory].label, &job);
    if (seconds > 0)
        bench->exam->report->memories[memory].bytes_per_second[speed] = 1 / seconds;
}

static void time_copies(struct bench *bench, enum mp_doctor_memory memory)
{
    size_t flat_bytes = mp_min(bench->host_bytes, bench->device_bytes);
    time_pass(bench, memory, MP_SPEED_UPLOAD, LEAST_BYTES, flat_bytes);
    time_pass(bench, memory, MP_SPEED_DOWNLOAD, LEAST_BYTES, flat_bytes);
    if (bench->rows * MP_DOCTOR_HOST_PITCH > bench->host_bytes ||
        bench->rows * MP_DOCTOR_DEVICE_PITCH > bench->device_bytes) {
        mp_doctor_skip(bench->exam->report, "2D copies", "there is no room for the image");
        return;
    }
    size_t region_bytes = bench->rows * MP_DOCTOR_ROW_BYTES;
    time_pass(bench, memory, MP_SPEED_UPLOAD_2D, region_bytes, region_bytes);
    time_pass(bench, memory, MP_SPEED_DOWNLOAD_2D, region_bytes, region_bytes);
}

static void time_passes(struct bench *bench, enum mp_doctor_memory memory)
{
    /* Pages that were never written all read as one page of zeros, which stays in the cache. */
    volatile char *bytes = bench->buffers.host;
    MP_ASSERT(bytes);
    for (size_t i = 0; i < bench->host_bytes; i += SMALLEST_PAGE_BYTES)
        bytes[i] = 1;
    time_pass(bench, memory, MP_SPEED_WRITE, LEAST_BYTES, bench->host_bytes);
    time_pass(bench, memory, MP_SPEED_READ, LEAST_BYTES, bench->host_bytes);
    if (bench->device_bytes > 0)
        time_copies(bench, memory);
}

static millpond_status take_from_pool(struct bench *bench, millpond_host_kind kind)
{
    millpond_options options = {.size = sizeof options, .host_kind = (int32_t)kind};
    millpond_status status = millpond_set_options(MILLPOND_HOST, &options);
    if (status != MILLPOND_OK)
        return status;
    const struct mp_doctor_report *report = bench->exam->report;
    bool is_shared = mp_doctor_has(report, MP_FEATURE_INTEGRATED);
    millpond_host_use use =
        kind == MILLPOND_KIND_MAPPED ? MILLPOND_HOST_ZERO_COPY : MILLPOND_HOST_READ_WRITE;
    bench->host_bytes = is_shared ? fitting_bytes(bench) : bench->most_bytes;
    for (;; bench->host_bytes /= 2) {
        status = millpond_host_malloc(&bench->buffers.host, bench->host_bytes, use);
        if (status != MILLPOND_ERROR_OUT_OF_MEMORY || bench->host_bytes <= LEAST_BYTES)
            return status;
    }
}

/* Whether an allocation succeeded. One that lacked room says nothing about the kind. */
static bool is_taken(struct bench *bench, enum mp_doctor_memory memory, millpond_status status)
{
    struct mp_doctor_report *report = bench->exam->report;
    if (status == MILLPOND_ERROR_OUT_OF_MEMORY)
        mp_doctor_skip(report, mp_doctor_memories[memory].label, millpond_last_error());
    else if (status != MILLPOND_OK)
        report->memories[memory].unavailable = mp_error_save();
    return status == MILLPOND_OK;
}

static void measure_pooled(struct bench *bench, enum mp_doctor_memory memory,
                           millpond_host_kind kind)
{
    if (!mp_doctor_has_time(bench->exam, mp_doctor_memories[memory].label) ||
        !is_taken(bench, memory, take_from_pool(bench, kind)))
        return;
    time_passes(bench, memory);
    millpond_host_free(bench->buffers.host, bench->buffers.stream);
    mp_cuda.stream_synchronize(bench->buffers.stream);
    millpond_trim(MILLPOND_HOST, 0);
}

static void measure_managed(struct bench *bench)
{
    struct mp_doctor_report *report = bench->exam->report;
    if (!mp_doctor_has(report, MP_FEATURE_INTEGRATED)) {
        report->memories[MP_PROBED_MANAGED].unavailable =
            (struct mp_error_text){"probed only on integrated GPUs"};
        return;
    }
    if (!mp_doctor_has_time(bench->exam, mp_doctor_memories[MP_PROBED_MANAGED].label))
        return;
    /* Without concurrent managed access the CPU may touch it only while the GPU is idle. */
    CUresult result = mp_cuda.context_synchronize();
    CUdeviceptr block = 0;
    bench->host_bytes = fitting_bytes(bench);
    if (result == CUDA_SUCCESS)
        result = mp_cuda.managed_alloc(&block, bench->host_bytes, CU_MEM_ATTACH_GLOBAL);
    if (!is_taken(bench, MP_PROBED_MANAGED, mp_status_of(result, "allocate managed memory")))
        return;
    bench->buffers.host = (void *)(uintptr_t)block;
    time_passes(bench, MP_PROBED_MANAGED);
    mp_cuda.mem_free(block);
}

void mp_doctor_measure_host(struct mp_doctor_exam *exam)
{
    bool is_emulated = exam->report->is_emulated;
    struct bench bench = {.exam = exam,
                          .buffers.stream = exam->stream,
                          .most_bytes = is_emulated ? LEAST_BYTES : BUFFER_BYTES,
                          .rows = is_emulated ? EMULATED_ROWS : MP_DOCTOR_ROWS};
    take_device_buffer(&bench);
    /* Should time run out, the verdict needs the first ones most. */
    measure_pooled(&bench, MP_PROBED_PAGEABLE, MILLPOND_KIND_PAGEABLE);
    measure_pooled(&bench, MP_PROBED_PINNED, MILLPOND_KIND_PINNED);
    measure_pooled(&bench, MP_PROBED_STAGED, MILLPOND_KIND_PAGEABLE);
    measure_managed(&bench);
    measure_pooled(&bench, MP_PROBED_WRITE_COMBINED, MILLPOND_KIND_WRITE_COMBINED);
    measure_pooled(&bench, MP_PROBED_MAPPED, MILLPOND_KIND_MAPPED);
    if (bench.device_bytes > 0)
        mp_cuda.mem_free(bench.buffers.device);
}
