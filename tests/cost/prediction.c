/* The public call, and the emulator's packing, against measurements from a GPU. */
#include "driver/driver.h"
#include "os/size.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define MOST_ROWS 4096
#define BLOCK (2 * MP_MIB)

struct run {
    size_t count;
    size_t bytes[MOST_ROWS];
    uint64_t addresses[MOST_ROWS];
    uint64_t taken[MOST_ROWS];
};

static const char *measurements;

static bool read_run(FILE *file, struct run *run)
{
    char line[256];
    run->count = 0;
    while (fgets(line, sizeof line, file) && (*line != '#' || run->count == 0)) {
        if (*line == '#')
            continue;
        char *next = line;
        assert_true(run->count < MOST_ROWS);
        run->bytes[run->count] = strtoull(next, &next, 10);
        run->addresses[run->count] = strtoull(next, &next, 16);
        run->taken[run->count++] = strtoull(next, &next, 10);
    }
    return run->count > 0;
}

static void check_each_run(void (*check)(const struct run *run))
{
    static struct run run;
    FILE *file = fopen(measurements, "r");
    assert_non_null(file);
    size_t rows = 0;
    for (; read_run(file, &run); rows += run.count)
        check(&run);
    fclose(file);
    assert_true(rows >= 300);
}

static void check_prediction(const struct run *run)
{
    static millpond_cost costs[MOST_ROWS];
    costs[0].size = sizeof *costs;
    assert_int_equal(millpond_predict_costs(run->bytes, run->count, costs), MILLPOND_OK);
    for (size_t i = 0; i < run->count; i++) {
        assert_int_equal(costs[i].driver_bytes, run->taken[i]);
        uint64_t block = run->addresses[costs[i].driver_block];
        uint64_t end = run->addresses[i] + costs[i].padded_bytes;
        if (costs[i].padded_bytes < BLOCK)
            assert_int_equal(end + costs[i].driver_room_bytes, block + BLOCK);
        else
            assert_int_equal(block, run->addresses[i]);
    }
}

static void every_measured_block_and_cost_is_predicted(void **state)
{
    (void)state;
    check_each_run(check_prediction);
}

static void check_emulator(const struct run *run)
{
    static CUdeviceptr blocks[MOST_ROWS];
    for (size_t i = 0; i < run->count; i++) {
        size_t before = 0;
        size_t after = 0;
        size_t total = 0;
        assert_int_equal(mp_cuda.mem_get_info(&before, &total), CUDA_SUCCESS);
        assert_int_equal(mp_cuda.mem_alloc(&blocks[i], run->bytes[i]), CUDA_SUCCESS);
        assert_int_equal(mp_cuda.mem_get_info(&after, &total), CUDA_SUCCESS);
        assert_int_equal(before - after, run->taken[i]);
        assert_int_equal(blocks[i] % BLOCK, run->addresses[i] % BLOCK);
    }
    for (size_t i = 0; i < run->count; i++)
        assert_int_equal(mp_cuda.mem_free(blocks[i]), CUDA_SUCCESS);
}

static void the_emulator_packs_as_the_gpu_did(void **state)
{
    (void)state;
    CUcontext context = NULL;
    assert_int_equal(mp_driver_open(NULL), MILLPOND_OK);
    assert_int_equal(mp_cuda.primary_retain(&context, 0), CUDA_SUCCESS);
    assert_int_equal(mp_cuda.context_push(context), CUDA_SUCCESS);
    check_each_run(check_emulator);
}

static void of_equal_blocks_the_one_used_longest_ago_is_filled(void **state)
{
    (void)state;
    const size_t bytes[] = {1100 * MP_KIB, 1200 * MP_KIB, 900 * MP_KIB, 800 * MP_KIB, 512};
    millpond_cost costs[5] = {{.size = sizeof *costs}};
    assert_int_equal(millpond_predict_costs(bytes, 5, costs), MILLPOND_OK);
    assert_int_equal(costs[2].driver_block, 0);
    assert_int_equal(costs[3].driver_block, 1);
    assert_int_equal(costs[2].driver_room_bytes, costs[3].driver_room_bytes);
    assert_int_equal(costs[4].driver_block, 0);
}

static void only_what_rounds_to_less_than_a_block_is_packed(void **state)
{
    (void)state;
    const size_t bytes[] = {0, BLOCK + 1, BLOCK - 511, BLOCK - 512, 1, 1};
    const uint64_t taken[] = {0, 2 * BLOCK, BLOCK, BLOCK, 0, BLOCK};
    millpond_cost costs[6] = {{.size = sizeof *costs}};
    assert_int_equal(millpond_predict_costs(bytes, 6, costs), MILLPOND_OK);
    for (size_t i = 0; i < 6; i++)
        assert_int_equal(costs[i].driver_bytes, taken[i]);
    assert_int_equal(costs[0].pool_bytes, 0);
}

static void structs_of_other_lengths_are_filled(void **state)
{
    (void)state;
    const size_t bytes[] = {4000, 18000};
    struct {
        millpond_cost cost;
        uint64_t later;
    } longer[2] = {{{.size = sizeof *longer}, 7}, {{0}, 7}};
    assert_int_equal(millpond_predict_costs(bytes, 2, &longer[0].cost), MILLPOND_OK);
    assert_int_equal(longer[1].cost.size, sizeof *longer);
    assert_int_equal(longer[1].cost.padded_bytes, 18432);
    assert_int_equal(longer[1].later, 0);

    uint64_t shorter[8] = {2 * sizeof(uint64_t), [4] = 7};
    assert_int_equal(millpond_predict_costs(bytes, 2, (millpond_cost *)shorter), MILLPOND_OK);
    assert_int_equal(shorter[3], 18432);
    assert_int_equal(shorter[4], 7);
}

static void misuse_is_refused_and_changes_nothing(void **state)
{
    (void)state;
    const size_t bytes[] = {4000, SIZE_MAX};
    millpond_cost costs[2] = {{0}};
    assert_int_equal(millpond_predict_costs(NULL, 0, NULL), MILLPOND_OK);
    assert_int_equal(millpond_predict_costs(bytes, 1, NULL), MILLPOND_ERROR_INVALID_VALUE);
    assert_int_equal(millpond_predict_costs(bytes, 1, costs), MILLPOND_ERROR_INVALID_VALUE);
    assert_non_null(strstr(millpond_last_error(), "sizeof(millpond_cost)"));
    costs[0].size = sizeof *costs;
    assert_int_equal(millpond_predict_costs(NULL, 1, costs), MILLPOND_ERROR_INVALID_VALUE);
    assert_int_equal(millpond_predict_costs(bytes, 2, costs), MILLPOND_ERROR_INVALID_VALUE);
    assert_non_null(strstr(millpond_last_error(), "more than 4 TiB"));
    assert_int_equal(costs[0].padded_bytes, 0);
}

int main(int argument_count, char **arguments)
{
    if (argument_count != 2) {
        fprintf(stderr, "usage: %s MEASUREMENTS\n", arguments[0]);
        return EXIT_FAILURE;
    }
    measurements = arguments[1];
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_measured_block_and_cost_is_predicted),
        cmocka_unit_test(of_equal_blocks_the_one_used_longest_ago_is_filled),
        cmocka_unit_test(only_what_rounds_to_less_than_a_block_is_packed),
        cmocka_unit_test(structs_of_other_lengths_are_filled),
        cmocka_unit_test(misuse_is_refused_and_changes_nothing),
        cmocka_unit_test(the_emulator_packs_as_the_gpu_did),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
