#include "support/accounts.h"

#include "support/driver.h"

#include <string.h>

#define TRIM_ATTEMPTS 2000
#define TRIM_INTERVAL_NANOSECONDS 1000000

void expect_status_at(const char *file, int line, const char *call, millpond_status actual,
                      millpond_status expected)
{
    if (actual != expected)
        fail_at(file, line, "%s gave status %d, not %d; last error: %s", call, (int)actual,
                (int)expected, millpond_last_error());
}

void expect_error_to_say_at(const char *file, int line, const char *words)
{
    if (!strstr(millpond_last_error(), words))
        fail_at(file, line, "\"%s\" is missing from: %s", words, millpond_last_error());
}

void expect_out_of_memory_at(const char *file, int line, size_t bytes, millpond_stream stream)
{
    void *ptr = &ptr;
    expect_status_at(file, line, "a request with no room", millpond_malloc(&ptr, bytes, stream),
                     MILLPOND_ERROR_OUT_OF_MEMORY);
    if (ptr)
        fail_at(file, line, "a failed request left its pointer set");
}

millpond_stats stats_of(int device)
{
    millpond_stats now = {.size = sizeof now};
    expect_ok(millpond_get_stats(device, &now));
    expect_equal(now.held_bytes,
                 now.requested_bytes + now.padding_bytes + now.pending_bytes + now.idle_bytes);
    /* A part that has wrapped below zero would still add up. */
    expect_at_most(mp_max(mp_max(now.requested_bytes, now.padding_bytes),
                          mp_max(now.pending_bytes, now.idle_bytes)),
                   now.held_bytes);
    expect_at_most(now.held_bytes, now.peak_held_bytes);
    return now;
}

millpond_stats stats(void)
{
    return stats_of(MILLPOND_ALL_DEVICES);
}

void expect_unchanged(millpond_stats before)
{
    millpond_stats now = stats();
    expect_equal(now.held_bytes, before.held_bytes);
    expect_equal(now.requested_bytes, before.requested_bytes);
    expect_equal(now.padding_bytes, before.padding_bytes);
    expect_equal(now.live_blocks, before.live_blocks);
    expect_equal(now.driver_calls, before.driver_calls);
    expect_equal(now.fences, before.fences);
}

millpond_options options_in_force(void)
{
    millpond_options options = {.size = sizeof options};
    expect_ok(millpond_get_options(0, &options));
    return options;
}

void set_limit(size_t bytes)
{
    millpond_options options = {.size = sizeof options, .limit_bytes = bytes};
    expect_ok(millpond_set_options(MILLPOND_ALL_DEVICES, &options));
}

bool pages_can_move(void)
{
    int supported = 0;
    if (mp_cuda.page_create)
        expect_cuda(mp_cuda.device_get_attribute(
            &supported, CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED, 0));
    return supported && options_in_force().shareable != MILLPOND_ON;
}

static millpond_stats trim_again(int attempt)
{
    if (attempt > 0)
        mp_os_sleep(TRIM_INTERVAL_NANOSECONDS);
    expect_ok(millpond_trim(MILLPOND_ALL_DEVICES, 0));
    expect_ok(millpond_trim(MILLPOND_HOST, 0));
    return stats();
}

void expect_trim_to_return_everything(void)
{
    for (int i = 0; i < TRIM_ATTEMPTS; i++) {
        if (trim_again(i).held_bytes == 0 && stats_of(MILLPOND_HOST).held_bytes == 0)
            return;
    }
    millpond_stats left = stats().held_bytes > 0 ? stats() : stats_of(MILLPOND_HOST);
    expect(false, "a trim leaves %s held, of which %s are pending and %s idle",
           mp_size_format(left.held_bytes).text, mp_size_format(left.pending_bytes).text,
           mp_size_format(left.idle_bytes).text);
}

void expect_trim_to_leave_nothing_pending(void)
{
    for (int i = 0; i < TRIM_ATTEMPTS; i++) {
        if (trim_again(i).pending_bytes == 0)
            return;
    }
    expect(false, "a trim leaves %s pending", mp_size_format(stats().pending_bytes).text);
}
