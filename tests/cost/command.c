/* `millpond cost` against a driver and the real pool. Each run has a process, and so a context. */
#include "support/command.h"
#include "cli/commands.h"
#include "millpond.h"
#include "os/size.h"

#include <jansson.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#define SIZES 1000
#define PROFILE "MILLPOND_EMULATOR_PROFILE="
#define RUN(variable, status, ...) run(variable, status, (char *[]){"cost", __VA_ARGS__, NULL})

static bool expects_gpu;
/* Both streams of the last run. */
static char output[1 << 20];

static void run(const char *variable, enum mp_exit status, char **arguments)
{
    FILE *file = tmpfile();
    assert_non_null(file);
    int ending = command_run(
        &(struct command){(const char *const *)arguments, {variable}, NULL, file, file});
    rewind(file);
    output[fread(output, 1, sizeof output - 1, file)] = '\0';
    fclose(file);
    if (ending != (int)status)
        fail_msg("expected exit status %d, got %d:\n%.900s", status, ending, output);
}

static void assert_printed(const char *part)
{
    if (!strstr(output, part))
        fail_msg("expected '%s' in:\n%.900s", part, output);
}

static json_int_t integer_at(const json_t *object, const char *outer, const char *inner)
{
    const json_t *value = json_object_get(json_object_get(object, outer), inner);
    assert_true(json_is_integer(value));
    return json_integer_value(value);
}

struct sequence {
    size_t bytes[SIZES];
    char texts[SIZES][24];
    char *arguments[SIZES + 3];
};

static size_t log_uniform(unsigned short seed[3], uint64_t largest)
{
    return (size_t)exp(erand48(seed) * log((double)largest));
}

/* One in ten is pitched. */
static const struct sequence *make_sequence(unsigned short number, uint64_t largest)
{
    static struct sequence sequence = {.arguments = {"cost", "--json"}};
    unsigned short seed[3] = {0x330E, number, 0};
    for (size_t i = 0; i < SIZES; i++) {
        char *text = sequence.arguments[i + 2] = sequence.texts[i];
        if (i % 10 == 9) {
            size_t width = log_uniform(seed, 20000);
            size_t rows = log_uniform(seed, 2000);
            sequence.bytes[i] = mp_round_up(width, 512) * rows;
            snprintf(text, sizeof *sequence.texts, "%zux%zu", width, rows);
        } else {
            sequence.bytes[i] = log_uniform(seed, largest);
            snprintf(text, sizeof *sequence.texts, "%zu", sequence.bytes[i]);
        }
    }
    return &sequence;
}

static json_t *measure(const char *variable, const struct sequence *sequence)
{
    run(variable, MP_EXIT_OK, (char **)sequence->arguments);
    assert_printed(expects_gpu ? "\"emulated\": false" : "\"emulated\": true");
    json_t *report = json_loads(output, 0, NULL);
    assert_non_null(report);
    return report;
}

static size_t agrees(const json_t *report, size_t index, const char *allocator, uint64_t predicted)
{
    const json_t *row = json_array_get(json_object_get(report, "allocations"), index);
    json_int_t measured = integer_at(row, allocator, "measured_bytes");
    if (measured != (json_int_t)predicted)
        print_message("allocation %zu, %s: predicted %llu, measured %lld\n", index, allocator,
                      (unsigned long long)predicted, measured);
    return measured == (json_int_t)predicted;
}

static void check_public_call(const struct sequence *sequence)
{
    static millpond_cost costs[SIZES] = {{.size = sizeof *costs}};
    assert_int_equal(millpond_predict_costs(sequence->bytes, SIZES, costs), MILLPOND_OK);
    json_t *report = measure(NULL, sequence);
    size_t driver = 0;
    size_t pool = 0;
    for (size_t i = 0; i < SIZES; i++) {
        driver += agrees(report, i, "cuda_malloc", costs[i].driver_bytes);
        pool += agrees(report, i, "millpond", costs[i].pool_bytes);
    }
    json_decref(report);
    print_message("of %d sizes, %zu agree under cudaMalloc and %zu under Millpond\n", SIZES, driver,
                  pool);
    assert_int_equal(driver, SIZES);
    assert_int_equal(pool, SIZES);
}

static void a_thousand_random_sizes_are_predicted_exactly(void **state)
{
    (void)state;
    check_public_call(make_sequence(1, 64 * MP_MIB));
}

static void the_prediction_follows_the_pool_at_every_scale(void **state)
{
    (void)state;
    for (unsigned short bits = 12; bits <= 28; bits += 2)
        check_public_call(make_sequence(bits, (uint64_t)1 << bits));
}

static void the_prediction_follows_the_device_and_not_the_variables(void **state)
{
    (void)state;
    static const char *const variables[] = {
        PROFILE "novmm",       PROFILE "old",
        PROFILE "cuda11",      "MILLPOND_EMULATOR_MEMORY=2000000000",
        "MILLPOND_LIMIT=4MiB", "MILLPOND_SHAREABLE=1"};
    for (size_t i = 0; i < sizeof variables / sizeof *variables; i++) {
        json_t *report = measure(variables[i], make_sequence((unsigned short)i, 8 * MP_MIB));
        assert_int_equal(integer_at(report, "cuda_malloc", "agreeing"), SIZES);
        assert_int_equal(integer_at(report, "millpond", "agreeing"), SIZES);
        json_decref(report);
    }
}

static void each_cost_has_its_reason(void **state)
{
    (void)state;
    RUN(NULL, MP_EXIT_OK, "4000", "18000", "2.5MiB", "100x3", "0");
    assert_printed("cudaMalloc takes 6 MiB for the 2.5 MiB requested");
    assert_printed("2 MiB       2 MiB  rounded to 4096; a new 2 MiB block");
    assert_printed("0 MiB       0 MiB  rounded to 18432; room in the block of #1");
    assert_printed("whole 2 MiB blocks of its own, 1536 KiB lost");
    assert_printed("pitch 512; room in the pool");
    assert_printed("5 of 5 agree under cudaMalloc, and 5 of 5 under Millpond");
    assert_null(strstr(output, "noisy"));
}

static void without_a_gpu_it_only_predicts(void **state)
{
    (void)state;
    RUN(PROFILE "none", MP_EXIT_OK, "4000");
    assert_printed("2 MiB  rounded to 4096; a new 2 MiB block");
    assert_printed("This is a prediction only: ");
    assert_null(strstr(output, "Measured"));
    RUN(PROFILE "none", MP_EXIT_OK, "4000", "--json");
    assert_printed("\"device\": null");
    assert_printed("\"measured_bytes\": null");
}

static void what_does_not_fit_is_only_predicted(void **state)
{
    (void)state;
    RUN(NULL, MP_EXIT_OK, "4000", "1TiB", "4000");
    assert_printed("1 of 1 agree");
    assert_printed("The rest is a prediction only: request 2 does not fit");
}

static void an_integrated_gpu_is_called_noisy(void **state)
{
    (void)state;
    RUN(PROFILE "orin", MP_EXIT_OK, "4000");
    assert_printed("The measurement is noisy");
}

static void bad_arguments_are_named(void **state)
{
    (void)state;
    static char *const sizes[] = {"", "-1", "1.5", "lots", "0x100", "4x0", "4x", "x4", "4x4x4"};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        RUN(NULL, MP_EXIT_BAD_INPUT, "4000", sizes[i]);
        assert_printed("a size looks like");
    }
    RUN(NULL, MP_EXIT_BAD_INPUT, "\033[2J");
    assert_null(strchr(output, '\033'));
    RUN(NULL, MP_EXIT_BAD_INPUT, "8x99999999999999999999");
    assert_printed("no device has room for");
    RUN(NULL, MP_EXIT_BAD_INPUT, "3TiB", "3TiB");
    assert_printed("add up to more than 4 TiB");
    RUN(NULL, MP_EXIT_BAD_INPUT, "--jsno", "1");
    assert_printed("unknown option");
    RUN(NULL, MP_EXIT_BAD_INPUT, "--json");
    assert_printed("at least one size");
    RUN(NULL, MP_EXIT_OK, "--help");
    assert_printed("Examples:");
}

int main(int argument_count, char **arguments)
{
    const struct CMUnitTest on_gpu[] = {
        cmocka_unit_test(a_thousand_random_sizes_are_predicted_exactly),
        cmocka_unit_test(each_cost_has_its_reason),
    };
    const struct CMUnitTest on_emulator[] = {
        cmocka_unit_test(a_thousand_random_sizes_are_predicted_exactly),
        cmocka_unit_test(each_cost_has_its_reason),
        cmocka_unit_test(the_prediction_follows_the_pool_at_every_scale),
        cmocka_unit_test(the_prediction_follows_the_device_and_not_the_variables),
        cmocka_unit_test(without_a_gpu_it_only_predicts),
        cmocka_unit_test(what_does_not_fit_is_only_predicted),
        cmocka_unit_test(an_integrated_gpu_is_called_noisy),
        cmocka_unit_test(bad_arguments_are_named),
    };
    const char *driver = argument_count == 2 ? arguments[1] : "";
    expects_gpu = strcmp(driver, "gpu") == 0;
    if (expects_gpu)
        return cmocka_run_group_tests(on_gpu, NULL, NULL);
    if (strcmp(driver, "emulator") == 0)
        return cmocka_run_group_tests(on_emulator, NULL, NULL);
    fprintf(stderr, "usage: %s emulator|gpu\n", arguments[0]);
    return EXIT_FAILURE;
}
