/* Makes the allocations on the GPU, and reads its free memory after each. */
#include "cli/cost_report.h"

#include "cli/device.h"
#include "pages/pages.h"

#include <stdlib.h>
#include <string.h>

/* About twice what a context takes of an H200. More in use than that is someone else's. */
#define LARGEST_CONTEXT MP_GIB
#define PITCH_ELEMENT_BYTES 4

struct allocator {
    millpond_status (*allocate)(const struct mp_cost_request *request, size_t size, void **block);
    void (*release)(void *block);
};

static millpond_status driver_allocate(const struct mp_cost_request *request, size_t size,
                                       void **block)
{
    CUdeviceptr address = 0;
    size_t pitch = 0;
    CUresult result = CUDA_SUCCESS;
    if (request->rows)
        result = mp_cuda.mem_alloc_pitch(&address, &pitch, request->row_bytes, request->rows,
                                         PITCH_ELEMENT_BYTES);
    else if (size > 0)
        result = mp_cuda.mem_alloc(&address, size);
    *block = (void *)(uintptr_t)address;
    return mp_status_of(result, "allocate");
}

static void driver_release(void *block)
{
    if (block)
        mp_cuda.mem_free((uintptr_t)block);
}

static millpond_status pool_allocate(const struct mp_cost_request *request, size_t size,
                                     void **block)
{
    size_t pitch = 0;
    if (request->rows)
        return millpond_malloc_pitch(block, &pitch, request->row_bytes, request->rows, NULL);
    return millpond_malloc(block, size, NULL);
}

static void pool_release(void *block)
{
    millpond_free(block, NULL);
}

static const struct allocator allocators[MP_COST_ALLOCATORS] = {
    [MP_COST_DRIVER] = {driver_allocate, driver_release},
    [MP_COST_POOL] = {pool_allocate, pool_release}};

static millpond_status read_free(size_t *free_bytes)
{
    size_t total_bytes = 0;
    CUresult result = mp_cuda.mem_get_info(free_bytes, &total_bytes);
    return mp_status_of(result, "read free memory");
}

static CUresult describe(const struct mp_device *device, struct mp_cost_report *report)
{
    size_t free_bytes = 0;
    size_t total_bytes = 0;
    int is_integrated = 0;
    struct mp_pages pages = {0};
    CUresult result = mp_cuda.mem_get_info(&free_bytes, &total_bytes);
    if (result == CUDA_SUCCESS)
        result = mp_cuda.device_get_attribute(&is_integrated, CU_DEVICE_ATTRIBUTE_INTEGRATED,
                                              device->handle);
    if (result == CUDA_SUCCESS)
        result = mp_pages_init(&pages, MP_DEVICE_ORDINAL);
    free(pages.access);
    if (result != CUDA_SUCCESS)
        return result;
    memcpy(report->device_name, device->name, sizeof report->device_name);
    report->device = (struct mp_cost_device){total_bytes, pages.granule != 0};
    report->is_emulated = device->is_emulated;
    report->is_integrated = is_integrated;
    report->seems_shared = mp_excess(total_bytes, free_bytes) > LARGEST_CONTEXT;
    return CUDA_SUCCESS;
}

bool mp_cost_open_device(struct mp_cost_report *report)
{
    /* Asked first, so that the emulator does not stand in for a missing GPU. */
    millpond_status status = mp_driver_open(NULL);
    struct mp_device device;
    if (status == MILLPOND_OK)
        status = mp_device_open(&device);
    CUresult result = status == MILLPOND_OK ? describe(&device, report) : CUDA_SUCCESS;
    if (result != CUDA_SUCCESS)
        status = mp_driver_fail(result, "query the device");
    if (status != MILLPOND_OK)
        report->obstacle = mp_error_save();
    return status == MILLPOND_OK;
}

/* It never asks for more than is free, which an integrated GPU would take from other programs. */
static millpond_status measure_each(struct mp_cost_report *report, enum mp_cost_allocator allocator,
                                    void **blocks)
{
    size_t before = 0;
    millpond_status status = read_free(&before);
    for (size_t i = 0; i < report->count && status == MILLPOND_OK; i++) {
        if (mp_cost_predicted(&report->costs[i], allocator) > before)
            return mp_fail(MILLPOND_ERROR_OUT_OF_MEMORY,
                           "request %zu does not fit in the %s then free", i + 1,
                           mp_size_format(before).text);
        size_t after = 0;
        status = allocators[allocator].allocate(&report->requests[i], report->sizes[i], &blocks[i]);
        if (status == MILLPOND_OK)
            status = read_free(&after);
        report->requests[i].measured_bytes[allocator] = (int64_t)before - (int64_t)after;
        report->measured_count[allocator] += status == MILLPOND_OK;
        before = after;
    }
    return status;
}

static void measure(struct mp_cost_report *report, enum mp_cost_allocator allocator)
{
    void **blocks = calloc(report->count, sizeof *blocks);
    if ((blocks ? measure_each(report, allocator, blocks) : mp_fail_host_memory()) != MILLPOND_OK)
        report->obstacle = mp_error_save();
    for (size_t i = 0; blocks && i < report->count; i++)
        allocators[allocator].release(blocks[i]);
    free(blocks);
}

void mp_cost_measure(struct mp_cost_report *report)
{
    size_t before = 0;
    size_t after = 0;
    read_free(&before);
    measure(report, MP_COST_DRIVER);
    read_free(&after);
    report->seems_shared |= after != before;

    /* The prediction is for the defaults, whatever the variables say. */
    millpond_options defaults = {
        .size = sizeof defaults, .limit_bytes = MILLPOND_NO_LIMIT, .shareable = MILLPOND_OFF};
    if (millpond_set_options(MP_DEVICE_ORDINAL, &defaults) == MILLPOND_OK)
        measure(report, MP_COST_POOL);
    else
        report->obstacle = mp_error_save();
}

size_t mp_cost_agreeing(const struct mp_cost_report *report, enum mp_cost_allocator allocator)
{
    size_t count = 0;
    for (size_t i = 0; i < report->measured_count[allocator]; i++)
        count += report->requests[i].measured_bytes[allocator] ==
                 (int64_t)mp_cost_predicted(&report->costs[i], allocator);
    return count;
}
