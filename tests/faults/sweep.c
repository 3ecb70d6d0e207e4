#include "sweep.h"

#include "fault.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>

/* A sanitized process takes some ten times as long to start and end. */
#define DEFAULT_STRIDE (SANITIZED ? 13 : 1)
/* Longer than a run's own watchdog, which says which run it was. */
#define WATCHDOG_SECONDS 180

static const struct {
    unsigned extra;
    struct fault fault;
} kinds[] = {
    {0, {"out of memory, once", FAULT_DRIVER, CUDA_ERROR_OUT_OF_MEMORY, .is_lasting = false}},
    {0, {"out of memory, lasting", FAULT_DRIVER, CUDA_ERROR_OUT_OF_MEMORY, .is_lasting = true}},
    {0, {"driver error, once", FAULT_DRIVER, GENERIC_ERROR, .is_lasting = false}},
    {0, {"driver error, lasting", FAULT_DRIVER, GENERIC_ERROR, .is_lasting = true}},
    {0, {"host allocation, once", FAULT_HOST, .is_lasting = false}},
    {0, {"host allocation, lasting", FAULT_HOST, .is_lasting = true}},
    {WITH_STICKY_ERROR, {"sticky error", FAULT_DRIVER, STICKY_ERROR, .is_lasting = true}},
    {WITH_NEIGHBOUR,
     {"neighbour, once", FAULT_NEIGHBOUR, CUDA_ERROR_OUT_OF_MEMORY, .is_lasting = false}},
    {WITH_NEIGHBOUR,
     {"neighbour, lasting", FAULT_NEIGHBOUR, CUDA_ERROR_OUT_OF_MEMORY, .is_lasting = true}}};

/* In memory that the parent shares with its children. */
struct run {
    struct scenario scenario;
    struct fault fault;
    bool was_struck;
};

static void play(const void *argument)
{
    struct run *run = (struct run *)argument;
    fault_plan(run->fault);
    run->scenario.play();
    fault_lift();
    run->was_struck = fault_has_struck();
    run->scenario.recover();
}

static bool passes(struct run *run)
{
    int status = 0;
    set_watchdog(WATCHDOG_SECONDS);
    expect(waitpid(child_start(play, run), &status, 0) > 0, "cannot wait for a run");
    if (status != 0)
        print_error("%s, at chance %" PRIu64 ": the run ended with status %#x\n", run->fault.name,
                    run->fault.nth, (unsigned)status);
    else if (run->scenario.inspect)
        run->scenario.inspect();
    return status == 0;
}

/* Returns the number of runs, or 0 after the first that fails. */
static uint64_t sweep_kind(struct run *run, uint64_t first, uint64_t stride)
{
    for (uint64_t runs = 1;; runs++) {
        run->fault.nth = first + (runs - 1) * stride;
        if (!passes(run))
            return 0;
        if (!run->was_struck)
            return runs;
    }
}

void sweep(struct scenario scenario)
{
    use_profile(scenario.profile ? scenario.profile : "default");
    if (scenario.variable)
        putenv((char *)scenario.variable);
    struct run *run =
        mmap(NULL, sizeof *run, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    expect(run != MAP_FAILED, "cannot map shared memory");
    uint64_t stride = setting("MILLPOND_TEST_STRIDE", DEFAULT_STRIDE);
    expect(stride > 0, "the stride is 0");
    uint64_t all_runs = 0;
    size_t failures = 0;
    for (size_t i = 0; i < COUNT(kinds); i++) {
        if (kinds[i].extra & ~scenario.extras)
            continue;
        *run = (struct run){.scenario = scenario, .fault = kinds[i].fault};
        /* With a stride, each kind strikes at other places. */
        uint64_t runs = sweep_kind(run, 1 + 2 * i % stride, stride);
        all_runs += runs;
        failures += runs == 0;
    }
    print_message("%" PRIu64 " runs\n", all_runs);
    expect_equal(failures, 0);
    expect(all_runs > COUNT(kinds) || stride > 1, "the faults never strike");
}
