#include "audit.h"

#include "allocations.h"
#include "check/books.h"
#include "fault.h"
#include "order/capture.h"

#include <string.h>

#define CONTEXT_BYTES (526 * MP_MIB)
/* The fixture's gate and its samples. */
#define PINNED_BY_THE_TEST 2
#define MOST_NAPS 3000
#define NAP_NANOSECONDS 1000000

uint64_t device_bytes_in_use(void)
{
    uint64_t (*used_bytes)(int) = (uint64_t(*)(int))driver_find("millpond_emulator_used_bytes");
    return used_bytes(0) - emulator.live("contexts") * CONTEXT_BYTES - fault_stolen_bytes();
}

static bool error_says(const char *words)
{
    return strstr(millpond_last_error(), words) != NULL;
}

static bool names_fault(millpond_status status)
{
    bool is_out_of_memory = status == MILLPOND_ERROR_OUT_OF_MEMORY;
    if (fault.source == FAULT_HOST)
        return (status == MILLPOND_ERROR_HOST_MEMORY || is_out_of_memory) &&
               error_says("host memory");
    if (fault.source == FAULT_NEIGHBOUR)
        return is_out_of_memory && error_says("in use elsewhere");
    if (status == MILLPOND_ERROR_NO_DEVICE)
        return error_says("CUDA_ERROR_");
    if (fault.result == CUDA_ERROR_OUT_OF_MEMORY)
        return is_out_of_memory && (error_says("out of") || error_says("OUT_OF_MEMORY"));
    return status == MILLPOND_ERROR_DRIVER && error_says(mp_driver_error_name(fault.result));
}

void expect_fault_to_be_named(const char *call, millpond_status status)
{
    expect(names_fault(status), "%s hides the fault behind status %d: \"%s\"", call, (int)status,
           millpond_last_error());
}

static uint64_t spare_events(void)
{
    uint64_t count = 0;
    for (struct mp_context *context = mp_contexts(); context; context = context->older) {
        mp_lock(&context->lock);
        for (const struct mp_event *event = context->spare_events; event; event = event->next_spare)
            count++;
        mp_unlock(&context->lock);
    }
    return count;
}

/* A canary stays until its context ends, and so does one whose id the driver would not tell. */
static uint64_t most_canaries(void)
{
    uint64_t count = 0;
    for (struct mp_context *context = mp_contexts(); context; context = context->older)
        count += context->canary && mp_context_is_alive(context);
    bool needs_one = !mp_cuda.context_get_id || emulator.live("contexts") > 1;
    return count + (needs_one && fault.source == FAULT_DRIVER);
}

/* A capture's witness goes at the first look after its graph. The checker keeps its stream. */
static uint64_t streams_lost(void)
{
    uint64_t kept = fault_refused_returns("cuStreamDestroy_v2");
    for (struct mp_context *context = mp_contexts(); context; context = context->older)
        mp_captures_update(context);
    for (const struct mp_ward *ward = mp_wards(); ward; ward = ward->older)
        kept += mp_context_is_alive(ward->context);
    return mp_excess(emulator.live("streams"), kept);
}

/* A graph goes in the driver's own time, and a new thread has the only pointer to its task. */
static uint64_t in_the_end(uint64_t (*count)(void))
{
    uint64_t left = count();
    for (int i = 0; i < MOST_NAPS && left > 0; i++) {
        mp_os_sleep(NAP_NANOSECONDS);
        left = count();
    }
    return left;
}

void expect_no_leak(uint64_t events_kept)
{
    expect_equal(device_bytes_in_use(), 0);
    expect_equal(emulator.live("mappings"), 0);
    expect_equal(emulator.live("reservations"), 0);
    expect_at_most(emulator.live("pinned"), PINNED_BY_THE_TEST + most_canaries());
    expect_equal(in_the_end(streams_lost), 0);
    expect_at_most(emulator.live("events"),
                   spare_events() + events_kept + fault_refused_returns("cuEventDestroy_v2"));
    expect_equal(allocations_mapped_bytes(), 0);
    /* The driver may yet call a user object's destructor, so what that frees has to stay. */
    if (fault_refused_returns("cuUserObjectRelease") == 0)
        expect_equal(in_the_end(allocations_lost_bytes), 0);
}
