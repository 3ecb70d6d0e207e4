/* How much the pool holds on real workloads, and that their data survives a tight limit. */
#include "support.h"

#include <inttypes.h>
#include <stdlib.h>

#if !defined(_WIN32)
#include <glob.h>
#endif

#define BUNDLED(name) SOURCE_FOLDER "/examples/traces/" name ".csv"
#define PUBLIC_TRACES SOURCE_FOLDER "/../shared/traces/public/minimalloc/*.csv"

struct workload {
    const char *path;
    /* Worked out apart from the reader under test. */
    uint64_t peak_requested_bytes;
};

static uint64_t tight_bound(uint64_t requested)
{
    return requested * 104 / 100 + 48 * MP_MIB;
}

static void verify_under_limit(const char *path, const char *scale, uint64_t limit_bytes)
{
    char limit[32];
    snprintf(limit, sizeof limit, "--limit=%" PRIu64, limit_bytes);
    struct run run = {.arguments = {"replay", "--json", "--verify", limit, scale, path}};
    run_command(&run, 0);
    assert_expected_driver(&run);
    assert_contains(run.output, "\"fits\": true,\n  \"verified\": true");
    assert_in_range(json_integer(&run, "accounted_peak_bytes"),
                    json_integer(&run, "peak_requested_bytes"), limit_bytes);
}

static void holds_little_more_than_requested(void **state)
{
    const struct workload *workload = *state;
    struct run run = {.arguments = {"replay", "--json", workload->path}};
    run_command(&run, 0);
    assert_expected_driver(&run);
    uint64_t requested = json_integer(&run, "peak_requested_bytes");
    assert_int_equal(requested, workload->peak_requested_bytes);
    uint64_t bound = json_integer(&run, "streams") > 1 ? requested * 5 / 4 : tight_bound(requested);
    assert_in_range(json_integer(&run, "peak_held_bytes"), requested, bound);
}

static uint64_t read_peak_requested(const char *path, uint64_t scale)
{
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    struct mp_trace trace;
    struct mp_problem problem;
    assert_true(mp_trace_read(file, scale, &trace, &problem));
    fclose(file);
    uint64_t requested = trace.peak_requested_bytes;
    mp_trace_release(&trace);
    return requested;
}

static void verifies_under_a_tight_limit(void **state)
{
    const struct workload *workload = *state;
    verify_under_limit(workload->path, "--scale=1",
                       tight_bound(read_peak_requested(workload->path, 1)));
}

#if !defined(_WIN32)
/* Scaled so, each of these traces peaks at 4 GiB or a little under. */
static void public_traces_verify(void **state)
{
    (void)state;
    glob_t found;
    if (glob(PUBLIC_TRACES, 0, NULL, &found) != 0)
        skip();
    for (size_t i = 0; i < found.gl_pathc; i++) {
        uint64_t requested = read_peak_requested(found.gl_pathv[i], 4096);
        assert_in_range(requested, 3 * MP_GIB, 4 * MP_GIB);
        verify_under_limit(found.gl_pathv[i], "--scale=4096", 2 * requested);
    }
    globfree(&found);
}
#endif

/* clang-format off */
#define WORKLOAD_TEST(function, name, bytes) \
    {name " " #function, function, NULL, NULL, &(struct workload){BUNDLED(name), bytes}}
/* clang-format on */
#define WORKLOAD_TESTS(name, bytes)                                                                \
    WORKLOAD_TEST(holds_little_more_than_requested, name, bytes),                                  \
        WORKLOAD_TEST(verifies_under_a_tight_limit, name, bytes)

int main(int argument_count, char **arguments)
{
    const struct CMUnitTest tests[] = {
        WORKLOAD_TESTS("resnet50_train", 3265423200),
        WORKLOAD_TESTS("gpt2_varlen_train", 12523825872),
        WORKLOAD_TESTS("bert_checkpointed_train", 6353953284),
        WORKLOAD_TESTS("llama_generate", 723090713),
        WORKLOAD_TESTS("segment_varsize_infer", 1526775047),
        WORKLOAD_TESTS("streams_infer", 1319805520),
#if !defined(_WIN32)
        cmocka_unit_test(public_traces_verify),
#endif
    };
    if (!choose_driver(argument_count, arguments))
        return EXIT_FAILURE;
    return cmocka_run_group_tests(tests, NULL, NULL);
}
