/*
 * What the driver's allocations really take. Equal requests are made until free memory has fallen
 * twice, and those from the first fall up to the second share the first.
 */
#include "cli/doctor_exam.h"

#include "os/os.h"

#define WHAT "rounding"
/* Twice the 512 blocks of 4,000 bytes that fill one of the driver's steps of 2 MiB. */
#define MAX_BLOCKS 1040
/* Other users of the device move its free memory too, so a result counts once it has repeated. */
#define MAX_TRIALS 5
/* Rounding gets one of these, so that slow driver calls leave time for the other measurements. */
#define PARTS_OF_TIME 4

struct trial {
    CUdeviceptr blocks[MAX_BLOCKS];
    size_t count;
    size_t free_bytes;
    CUresult result;
};

/* Allocates until free memory falls, and returns by how much, or 0 if it never did. */
static uint64_t allocate_to_step(struct trial *trial, const struct mp_doctor_budget *budget,
                                 size_t bytes)
{
    size_t total_bytes = 0;
    while (trial->result == CUDA_SUCCESS && trial->count < MAX_BLOCKS &&
           mp_doctor_time_left(budget) > 0) {
        size_t before = trial->free_bytes;
        trial->result = mp_cuda.mem_alloc(&trial->blocks[trial->count], bytes);
        if (trial->result != CUDA_SUCCESS)
            break;
        trial->count++;
        trial->result = mp_cuda.mem_get_info(&trial->free_bytes, &total_bytes);
        if (trial->result == CUDA_SUCCESS && trial->free_bytes < before)
            return before - trial->free_bytes;
    }
    return 0;
}

static CUresult run_trial(const struct mp_doctor_budget *budget, struct mp_doctor_rounding *found)
{
    struct trial trial = {0};
    size_t total_bytes = 0;
    trial.result = mp_cuda.mem_get_info(&trial.free_bytes, &total_bytes);
    found->step_bytes = allocate_to_step(&trial, budget, found->requested_bytes);
    size_t first = trial.count;
    if (allocate_to_step(&trial, budget, found->requested_bytes) > 0)
        found->taken_bytes = found->step_bytes / (trial.count - first);
    for (size_t i = 0; i < trial.count; i++)
        mp_cuda.mem_free(trial.blocks[i]);
    return trial.result;
}

static void measure_request(struct mp_doctor_exam *exam, const struct mp_doctor_budget *budget,
                            struct mp_doctor_rounding *rounding)
{
    struct mp_doctor_rounding last = *rounding;
    for (int i = 0; i < MAX_TRIALS; i++) {
        struct mp_doctor_rounding found = *rounding;
        CUresult result = run_trial(budget, &found);
        if (!mp_doctor_succeeded(exam, WHAT, mp_status_of(result, "allocate device memory")))
            return;
        if (found.taken_bytes >= found.requested_bytes && found.taken_bytes == last.taken_bytes &&
            found.step_bytes == last.step_bytes) {
            *rounding = found;
            return;
        }
        last = found;
    }
    bool has_time = mp_doctor_time_left(budget) > 0;
    mp_doctor_skip(exam->report, WHAT,
                   has_time ? "free memory does not fall in steady steps" : "time ran out");
}

/* The pitch of the narrowest rows is the unit of all others. */
static millpond_status measure_pitch(struct mp_doctor_exam *exam)
{
    const unsigned element_bytes = 4;
    CUdeviceptr block = 0;
    size_t pitch = 0;
    CUresult result = mp_cuda.mem_alloc_pitch(&block, &pitch, element_bytes, 2, element_bytes);
    if (result != CUDA_SUCCESS)
        return mp_driver_fail(result, "allocate pitched memory");
    exam->report->pitch_bytes = pitch;
    return mp_status_of(mp_cuda.mem_free(block), "free pitched memory");
}

void mp_doctor_measure_rounding(struct mp_doctor_exam *exam)
{
    /* Small, too large for three to share a step, and just above half a step and a whole one. */
    static const uint64_t requests[MP_DOCTOR_ROUNDINGS] = {4000, 700 * MP_KIB, 1100 * MP_KIB,
                                                           2100 * MP_KIB};
    struct mp_doctor_budget budget = exam->budget;
    budget.deadline = budget.clock() + mp_doctor_time_left(&budget) / PARTS_OF_TIME;
    /* The smallest needs the most calls, so it comes last. */
    for (size_t i = MP_DOCTOR_ROUNDINGS; i-- > 0;) {
        exam->report->roundings[i].requested_bytes = requests[i];
        measure_request(exam, &budget, &exam->report->roundings[i]);
    }
    if (mp_doctor_has_time(exam, "pitch"))
        mp_doctor_succeeded(exam, "pitch", measure_pitch(exam));
}
