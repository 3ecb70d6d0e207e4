/* The critical path, in the shapes that the stored recordings lack. */
#include "support.h"

#define EVENT 77

static void assert_stall(enum mp_cause cause, uint64_t part, const char *awaited,
                         const char *blocker)
{
    report_on_built();
    assert_true(process->stalls.count > 0);
    const struct mp_stall *stall = &process->stalls.items[0];
    assert_string_equal(mp_cause_terms[stall->cause].key, mp_cause_terms[cause].key);
    assert_int_equal(stall->parts[cause], part);
    assert_string_equal(stall->kernel.name, awaited);
    assert_string_equal(stall->blocker.name, blocker);
}

static void wait_for_stream(uint32_t stream, uint64_t start, uint64_t end)
{
    call_on(stream, start, end);
    builder_wait(&builder, MP_WAIT_STREAM, 0);
}

static void order_by_event(uint32_t waiter, uint32_t awaited, uint64_t time)
{
    call_on(awaited, time, time + US);
    builder_event(&builder, MP_EVENT_RECORDED, EVENT);
    builder.stream = waiter;
    builder_event(&builder, MP_EVENT_AWAITED, EVENT);
}

static void an_event_is_found_through_a_stream_with_no_work(void **state)
{
    (void)state;
    build();
    kernel("long", 3, MS, MS, 21 * MS);
    order_by_event(4, 3, 1100 * US);
    order_by_event(5, 4, 1200 * US);
    kernel("first", 5, 1300 * US, 21 * MS, 21100 * US);
    kernel("second", 5, 1400 * US, 21100 * US, 21200 * US);
    wait_for_stream(5, 2 * MS, 21200 * US);
    assert_stall(MP_CAUSE_EVENT, 19 * MS, "second", "long");
    assert_int_equal(process->stalls.items[0].parts[MP_CAUSE_OWN_STREAM], 100 * US);
    assert_int_equal(process->stalls.items[0].parts[MP_CAUSE_OWN_RUN], 100 * US);
}

static void an_event_covers_only_what_came_before_it(void **state)
{
    (void)state;
    build();
    order_by_event(4, 3, 900 * US);
    kernel("long", 3, MS, MS, 21 * MS);
    kernel("short", 4, 1300 * US, 21 * MS, 21200 * US);
    wait_for_stream(4, 2 * MS, 21200 * US);
    assert_stall(MP_CAUSE_UNEXPLAINED, 19 * MS, "short", "");
    assert_findings("");
}

static void the_legacy_stream_waits_for_a_blocking_one(void **state)
{
    (void)state;
    build();
    kernel("long", 2, MS, MS, 21 * MS);
    kernel("short", 1, 1300 * US, 21 * MS, 21200 * US);
    call_on(1, 1400 * US, 1401 * US);
    builder_event(&builder, MP_EVENT_RECORDED, EVENT);
    call_on(0, 2 * MS, 21200 * US);
    builder_wait(&builder, MP_WAIT_EVENT, EVENT);
    assert_stall(MP_CAUSE_LEGACY_STREAM, 19 * MS, "short", "long");
    assert_non_null(strstr(process->stalls.items[0].cure, "on stream 0"));
}

static void a_blocking_copy_is_a_wait_and_no_slow_copy(void **state)
{
    (void)state;
    build();
    kernel("long", 1, MS, MS, 21 * MS);
    kernel("short", 2, 1300 * US, 21 * MS, 21200 * US);
    builder_work(&builder, MP_WORK_COPY, 0, 0, 0, 21210 * US, 21400 * US);
    call_on(2, 2 * MS, 21500 * US);
    builder_copy(&builder, MP_COPY_DOWNLOAD, 4 * MP_MIB, 1, MP_COPY_PAGEABLE);
    assert_stall(MP_CAUSE_LEGACY_STREAM, 19 * MS, "short", "long");
    assert_int_equal(process->lost_nanoseconds[MP_CAUSE_PAGEABLE_COPIES], 300 * US);
}

static void fetching_a_result_on_stream_zero_is_no_fault(void **state)
{
    (void)state;
    build();
    kernel("long", 2, MS, MS, 21 * MS);
    builder.stream = 1;
    builder_work(&builder, MP_WORK_COPY, 0, 0, 0, 21 * MS, 21010 * US);
    wait_for_stream(1, 2 * MS, 21010 * US);
    assert_stall(MP_CAUSE_LEGACY_STREAM, 19 * MS, "a copy", "long");
    assert_findings("");
}

static void priority_is_not_advised_to_a_stream_that_has_it(void **state)
{
    (void)state;
    build();
    builder.priority = -1;
    builder_stream(&builder, 6, MP_STREAM_NON_BLOCKING);
    kernel("long", 3, MS, MS, 21 * MS);
    builder.stream = 6;
    builder_work(&builder, MP_WORK_KERNEL, builder_text(&builder, "short"), 1300 * US, 1310 * US,
                 21 * MS, 21200 * US);
    call_on(0, 2 * MS, 21200 * US);
    builder_wait(&builder, MP_WAIT_CONTEXT, 1);
    assert_stall(MP_CAUSE_BUSY_GPU, 19 * MS, "short", "long");
    assert_non_null(strstr(process->stalls.items[0].cure, "already"));
}

static void the_tracers_own_time_is_not_the_programs_fault(void **state)
{
    (void)state;
    build();
    call_on(3, MS, 13 * MS);
    builder_launch(&builder, MP_LAUNCH_KERNEL);
    builder_overhead(&builder, MP_OVERHEAD_LOADING, MS, 12 * MS);
    builder_overhead(&builder, MP_OVERHEAD_TRACER, 2 * MS, 11 * MS);
    kernel("short", 3, 12900 * US, 13 * MS, 13200 * US);
    assert_stall(MP_CAUSE_RECORDING, 9 * MS, "short", "");
    assert_int_equal(process->stalls.items[0].parts[MP_CAUSE_LOADING], 2 * MS);
    assert_findings("");
}

static void a_kernel_that_always_follows_a_long_one_is_listed_but_no_finding(void **state)
{
    (void)state;
    build();
    for (uint64_t start = MS; start < 100 * MS; start += 25 * MS) {
        kernel("long", 3, start, start, start + 20 * MS);
        kernel("short", 3, start + US, start + 20 * MS, start + 21 * MS);
        wait_for_stream(3, start + MS, start + 21 * MS);
    }
    assert_stall(MP_CAUSE_OWN_STREAM, 19 * MS, "short", "long");
    assert_false(process->stalls.items[0].is_ordinary);
    assert_findings("");
}

static void only_the_longest_stalls_are_kept(void **state)
{
    (void)state;
    build();
    for (uint64_t i = 1; i <= 5000; i++) {
        uint64_t end = 20 * MS * i + MS + i * 7919 % 5000 * US;
        kernel("long", 3, 20 * MS * i, 20 * MS * i, end);
        wait_for_stream(3, 20 * MS * i, end);
    }
    report_on_built();
    assert_int_equal(process->stall_count, 5000);
    assert_int_equal(process->stalls.count, MP_MOST_STALLS);
    for (size_t i = 0; i < MP_MOST_STALLS; i++)
        assert_int_equal(process->stalls.items[i].nanoseconds, MS + (4999 - i) * US);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(an_event_is_found_through_a_stream_with_no_work),
        TEST(an_event_covers_only_what_came_before_it),
        TEST(the_legacy_stream_waits_for_a_blocking_one),
        TEST(a_blocking_copy_is_a_wait_and_no_slow_copy),
        TEST(fetching_a_result_on_stream_zero_is_no_fault),
        TEST(priority_is_not_advised_to_a_stream_that_has_it),
        TEST(the_tracers_own_time_is_not_the_programs_fault),
        TEST(a_kernel_that_always_follows_a_long_one_is_listed_but_no_finding),
        TEST(only_the_longest_stalls_are_kept)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
