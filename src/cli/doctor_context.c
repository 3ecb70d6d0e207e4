/*
 * What a context costs. Free memory can be read only from inside one, and what is missing then
 * includes other processes, or all of the system on an integrated GPU. So the time is that of the
 * first context, and the memory that of a second.
 */
#include "cli/doctor_exam.h"

#include "os/os.h"

#define WHAT "context memory"
/* About twice what a context takes of an H200, so that the device's other users keep some. */
#define ROOM_FOR_CONTEXT MP_GIB

static CUresult enter(struct mp_doctor_exam *exam)
{
    CUcontext context = NULL;
    size_t total_bytes = 0;
    uint64_t start = exam->budget.clock();
    CUresult result = mp_cuda.device_get(&exam->device, exam->report->ordinal);
    if (result == CUDA_SUCCESS)
        result = mp_cuda.primary_retain(&context, exam->device);
    if (result == CUDA_SUCCESS)
        result = mp_cuda.context_push(context);
    exam->report->context_seconds = (double)(exam->budget.clock() - start) / 1e9;
    if (result == CUDA_SUCCESS)
        result = mp_cuda.stream_create(&exam->stream, CU_STREAM_NON_BLOCKING);
    if (result == CUDA_SUCCESS)
        result = mp_cuda.mem_get_info(&exam->report->free_bytes, &total_bytes);
    return result;
}

bool mp_doctor_enter_context(struct mp_doctor_exam *exam)
{
    millpond_status status = mp_status_of(enter(exam), "create a context");
    if (status == MILLPOND_ERROR_OUT_OF_MEMORY)
        return mp_doctor_fail(exam->report, MP_FAULT_OUT_OF_MEMORY,
                              "The device is full. `nvidia-smi` shows who holds its memory.");
    return status == MILLPOND_OK ||
           mp_doctor_fail(exam->report, MP_FAULT_FAILED,
                          "Check in `nvidia-smi -q` that the compute mode lets this process in.");
}

static CUresult weigh(struct mp_doctor_exam *exam)
{
    size_t before = 0;
    size_t after = 0;
    size_t total = 0;
    CUcontext second = NULL;
    CUresult result = mp_cuda.mem_get_info(&before, &total);
    if (result == CUDA_SUCCESS)
        result = mp_cuda.context_create(&second, 0, exam->device);
    if (result != CUDA_SUCCESS)
        return result;
    result = mp_cuda.mem_get_info(&after, &total);
    if (result == CUDA_SUCCESS)
        exam->report->context_bytes = mp_excess(before, after);
    mp_cuda.context_destroy(second);
    return result;
}

void mp_doctor_weigh_context(struct mp_doctor_exam *exam)
{
    struct mp_doctor_report *report = exam->report;
    double seconds_left = (double)mp_doctor_time_left(&exam->budget) / 1e9;
    /* Destroying a context takes about as long as creating it. */
    if (seconds_left <= 2 * report->context_seconds)
        mp_doctor_skip(report, WHAT, "time ran out");
    else if (report->free_bytes < ROOM_FOR_CONTEXT)
        mp_doctor_skip(report, WHAT, "the device has no room for a second context");
    else if (mp_status_of(weigh(exam), "create a second context") != MILLPOND_OK)
        mp_doctor_skip(report, WHAT, millpond_last_error());
    else if (report->context_bytes == 0)
        mp_doctor_skip(report, WHAT, "free memory did not fall");
}
