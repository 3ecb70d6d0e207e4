/* The passes of a replay, on the real allocators and on ones with a deliberate fault. */
#include "support.h"

#include "cli/replay_report.h"
#include "cli/replay_verify.h"

#include <stdlib.h>

#define ARENA_BYTES (64 * MP_MIB)
#define TWO_BLOCKS(first_bytes) HEADER "alloc,a," #first_bytes ",0\nalloc,b,512,0\n"

static struct mp_device device;

/*
 * The faulty allocator. After a pass's warm-up block, it hands out `offsets` into one arena. With
 * the second it overwrites `damage_bytes` at `damage_offset`.
 */
static struct fault {
    size_t offsets[2];
    size_t damage_offset;
    size_t damage_bytes;
    size_t allocations;
} fault;
static CUdeviceptr arena;

static millpond_status faulty_allocate(void **block, size_t bytes, CUstream stream)
{
    (void)bytes;
    size_t index = fault.allocations++;
    *block = (void *)(uintptr_t)(arena + (index > 0 ? fault.offsets[index - 1] : 0));
    if (index < 2 || fault.damage_bytes == 0)
        return MILLPOND_OK;
    return mp_status_of(
        mp_cuda.memset_8(arena + fault.damage_offset, 0, fault.damage_bytes, stream),
        "damage a block");
}

static millpond_status faulty_free(void *block, CUstream stream)
{
    (void)block;
    (void)stream;
    return MILLPOND_OK;
}

static millpond_status faulty_empty(void)
{
    return MILLPOND_OK;
}

static struct mp_outcome verify_with(struct fault chosen, const char *text)
{
    static const struct mp_allocator faulty = {
        .name = "faulty", .allocate = faulty_allocate, .free = faulty_free, .empty = faulty_empty};
    fault = chosen;
    assert_int_equal(mp_cuda.mem_alloc(&arena, ARENA_BYTES), CUDA_SUCCESS);
    struct mp_trace trace = read_trace(text);
    struct mp_outcome outcome = {0};
    bool is_verified = mp_verify(&trace, &faulty, &device, &outcome);
    mp_trace_release(&trace);
    assert_int_equal(mp_cuda.mem_free(arena), CUDA_SUCCESS);
    assert_int_equal(outcome.ending, is_verified ? MP_FINISHED : MP_FAILED);
    return outcome;
}

static void assert_caught(struct fault chosen, const char *text, uint32_t line, const char *cause)
{
    struct mp_outcome outcome = verify_with(chosen, text);
    assert_contains(outcome.problem.cause, cause);
    assert_int_equal(outcome.problem.line, line);
}

static struct fault damage(size_t offset, size_t bytes)
{
    return (struct fault){{0, ARENA_BYTES / 2}, offset, bytes, 0};
}

static void blocks_that_only_touch_are_verified(void **state)
{
    (void)state;
    assert_int_equal(verify_with((struct fault){.offsets = {0, 1024}}, TWO_BLOCKS(1024)).ending,
                     MP_FINISHED);
    assert_int_equal(verify_with(damage(1023, 1), TWO_BLOCKS(1023)).ending, MP_FINISHED);
}

static void overlap_and_misalignment_are_caught(void **state)
{
    (void)state;
    assert_caught((struct fault){.offsets = {0, 1024}}, TWO_BLOCKS(1025), 3,
                  "overlaps the live block of line 2");
    assert_caught((struct fault){.offsets = {0, 1280}}, TWO_BLOCKS(1024), 3, "not aligned to 512");
}

static void one_wrong_byte_is_caught(void **state)
{
    (void)state;
    assert_caught(damage(0, 1), TWO_BLOCKS(1), 2, "byte 0 of this block of 1 ");
    assert_caught(damage(20001, 1), TWO_BLOCKS(32768), 2, "byte 20001 ");
    assert_caught(damage(1022, 1), TWO_BLOCKS(1023) "free,a,,\n", 4, "byte 1022 ");
    assert_caught(damage(4095, 1), TWO_BLOCKS(20000001), 2, "byte 4095 ");
    assert_caught(damage(20000000, 1), TWO_BLOCKS(20000001), 2, "byte 20000000 ");
}

static void any_lost_page_inside_a_large_block_is_caught(void **state)
{
    (void)state;
    for (size_t page = 1; page < 9; page++)
        assert_caught(damage(page * 2 * MP_MIB, 2 * MP_MIB), TWO_BLOCKS(20000001), 2,
                      "read as 0x00");
}

/* Last, because the emulator's count of violations never falls. */
static void a_race_is_caught_even_if_no_byte_suffers(void **state)
{
    (void)state;
    if (expects_gpu)
        skip();
    /* Both streams write the same zero, so only the detector can object. */
    CUdeviceptr shared = 0;
    assert_int_equal(mp_cuda.mem_alloc(&shared, 512), CUDA_SUCCESS);
    for (int i = 0; i < 2; i++) {
        CUstream stream = NULL;
        assert_int_equal(mp_cuda.stream_create(&stream, CU_STREAM_NON_BLOCKING), CUDA_SUCCESS);
        assert_int_equal(mp_cuda.memset_8(shared, 0, 512, stream), CUDA_SUCCESS);
    }
    assert_caught(damage(0, 0), TWO_BLOCKS(512), 0, "the emulator counted races");
}

static void measure_all(struct mp_replay_report *report, const char *text)
{
    *report = (struct mp_replay_report){
        .trace_name = "t.csv", .trace = read_trace(text), .repeats = 2, .result_count = 3};
    for (size_t i = 0; i < MP_ALLOCATOR_COUNT; i++)
        mp_measure_memory(&report->trace, &mp_allocators[i], &report->results[i]);
    mp_measure_times(&report->trace, report->results, MP_ALLOCATOR_COUNT, report->repeats);
}

static void assert_prints(void (*print)(FILE *, const struct mp_replay_report *),
                          const struct mp_replay_report *report, const char *part)
{
    char text[4096] = "";
    FILE *file = tmpfile();
    assert_non_null(file);
    print(file, report);
    rewind(file);
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    fclose(file);
    assert_contains(text, part);
}

static void every_allocator_is_measured_and_left_empty(void **state)
{
    (void)state;
    size_t before = 0;
    size_t after = 0;
    size_t total = 0;
    struct mp_replay_report report;
    assert_int_equal(mp_cuda.mem_get_info(&before, &total), CUDA_SUCCESS);
    measure_all(&report, HEADER "alloc,a,0x10000000,0\nalloc,b,0x10000000,1\nfree,a,,1\n");
    assert_int_equal(mp_cuda.mem_get_info(&after, &total), CUDA_SUCCESS);
    assert_in_range(mp_excess(before, after), 0, 16 * MP_MIB);
    for (size_t i = 0; i < MP_ALLOCATOR_COUNT; i++) {
        const struct mp_result *result = &report.results[i];
        assert_string_equal(result->outcome.problem.cause, "");
        assert_in_range(result->peak_held_bytes, 512 * MP_MIB, 600 * MP_MIB);
        assert_true(result->cost.nanoseconds > 0);
        assert_true(i == MP_MILLPOND ? result->cost.driver_calls > 0
                                     : result->cost.driver_calls == 3);
    }
    assert_prints(mp_replay_print_text, &report,
                  " ms       512 MiB            1.000              3\n");
    assert_prints(mp_replay_print_json, &report,
                  "\"cudaMallocAsync\",\n      \"status\": \"ok\",\n      \"seconds\": ");
    mp_trace_release(&report.trace);
}

static void an_allocator_that_runs_out_is_shown_as_such(void **state)
{
    (void)state;
    struct mp_replay_report report;
    measure_all(&report, HEADER "alloc,a,512,0\nalloc,b,0x20000000000,0\n");
    for (size_t i = 0; i < MP_ALLOCATOR_COUNT; i++)
        assert_int_equal(report.results[i].outcome.ending, MP_OUT_OF_MEMORY);
    assert_prints(mp_replay_print_text, &report, "cudaMalloc       out of memory at line 3\n");
    assert_prints(mp_replay_print_json, &report, "\"out_of_memory\",\n      \"line\": 3,");
    mp_trace_release(&report.trace);
}

static void a_driver_without_pools_is_shown_as_such(void **state)
{
    (void)state;
    struct mp_driver complete = mp_cuda;
    struct mp_replay_report report;
    mp_cuda.async_alloc = NULL;
    measure_all(&report, TWO_BLOCKS(512));
    mp_cuda = complete;
    assert_int_equal(report.results[MP_MILLPOND].outcome.ending, MP_FINISHED);
    assert_prints(mp_replay_print_text, &report, "cudaMallocAsync  unsupported\n");
    mp_trace_release(&report.trace);
}

static int open_device(void **state)
{
    (void)state;
    if (mp_device_open(&device) != MILLPOND_OK)
        fail_msg("%s", millpond_last_error());
    assert_int_equal(device.is_emulated, !expects_gpu);
    return 0;
}

int main(int argument_count, char **arguments)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_allocator_is_measured_and_left_empty),
        cmocka_unit_test(an_allocator_that_runs_out_is_shown_as_such),
        cmocka_unit_test(a_driver_without_pools_is_shown_as_such),
        cmocka_unit_test(blocks_that_only_touch_are_verified),
        cmocka_unit_test(overlap_and_misalignment_are_caught),
        cmocka_unit_test(one_wrong_byte_is_caught),
        cmocka_unit_test(any_lost_page_inside_a_large_block_is_caught),
        cmocka_unit_test(a_race_is_caught_even_if_no_byte_suffers),
    };
    if (!choose_driver(argument_count, arguments))
        return EXIT_FAILURE;
    return cmocka_run_group_tests(tests, open_device, NULL);
}
