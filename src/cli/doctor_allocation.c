/* The time of an allocation and its free, from the driver and from a warm pool. */
#include "cli/doctor_exam.h"

/* Enough for the two readings of the clock to vanish beside the pool's calls. */
#define MOST_PAIRS 64

static millpond_status driver_device_pair(CUstream stream)
{
    (void)stream;
    CUdeviceptr block = 0;
    CUresult result = mp_cuda.mem_alloc(&block, MP_DOCTOR_PAIR_BYTES);
    if (result != CUDA_SUCCESS)
        return mp_driver_fail(result, "allocate device memory");
    return mp_status_of(mp_cuda.mem_free(block), "free device memory");
}

static millpond_status driver_host_pair(CUstream stream)
{
    (void)stream;
    void *block = NULL;
    CUresult result = mp_cuda.host_alloc(&block, MP_DOCTOR_PAIR_BYTES, 0);
    if (result != CUDA_SUCCESS)
        return mp_driver_fail(result, "allocate pinned memory");
    return mp_status_of(mp_cuda.host_free(block), "free pinned memory");
}

static millpond_status pool_device_pair(CUstream stream)
{
    void *block = NULL;
    millpond_status status = millpond_malloc(&block, MP_DOCTOR_PAIR_BYTES, stream);
    return status == MILLPOND_OK ? millpond_free(block, stream) : status;
}

static millpond_status pool_host_pair(CUstream stream)
{
    void *block = NULL;
    millpond_status status =
        millpond_host_malloc(&block, MP_DOCTOR_PAIR_BYTES, MILLPOND_HOST_READ_WRITE);
    return status == MILLPOND_OK ? millpond_host_free(block, stream) : status;
}

struct pairs {
    millpond_status (*run_one)(CUstream stream);
    CUstream stream;
};

static millpond_status run_pairs(const void *subject, size_t count)
{
    const struct pairs *pairs = subject;
    millpond_status status = MILLPOND_OK;
    for (size_t i = 0; i < count && status == MILLPOND_OK; i++)
        status = pairs->run_one(pairs->stream);
    return status;
}

static double time_pair(struct mp_doctor_exam *exam, const char *what,
                        millpond_status (*run_one)(CUstream))
{
    struct pairs pairs = {run_one, exam->stream};
    struct mp_doctor_job job = {run_pairs, &pairs, 1, exam->report->is_emulated ? 1 : MOST_PAIRS};
    return mp_doctor_measure(exam, what, &job);
}

void mp_doctor_measure_allocation(struct mp_doctor_exam *exam)
{
    struct mp_doctor_pair *device = &exam->report->device_pair;
    device->driver_seconds = time_pair(exam, "cuMemAlloc", driver_device_pair);
    device->millpond_seconds = time_pair(exam, "millpond_malloc", pool_device_pair);
    millpond_trim(exam->report->ordinal, 0);

    struct mp_doctor_pair *host = &exam->report->host_pair;
    host->driver_seconds = time_pair(exam, "cuMemHostAlloc", driver_host_pair);
    millpond_options pinned = {.size = sizeof pinned, .host_kind = MILLPOND_KIND_PINNED};
    const char *what = "millpond_host_malloc";
    if (mp_doctor_succeeded(exam, what, millpond_set_options(MILLPOND_HOST, &pinned)))
        host->millpond_seconds = time_pair(exam, what, pool_host_pair);
    millpond_trim(MILLPOND_HOST, 0);
}
