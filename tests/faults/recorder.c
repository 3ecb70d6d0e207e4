/* Faults while a process is recorded. Its file must open, and be whole. */
#include "program.h"
#include "report/recording.h"
#include "steps.h"

#include <stdlib.h>
#include <unistd.h>

static char path[] = "/tmp/millpond-faults-XXXXXX";

static void expect_whole_recording(void)
{
    struct mp_recording recording = {0};
    struct mp_problem problem = {0};
    expect(mp_recording_load(path, &recording, &problem), "%s: %s", path, problem.cause);
    expect_equal(recording.ending, MP_ENDED_AT_EXIT);
    /* The recovery allocates, whatever the fault has let through before. */
    expect_at_most(1, recording.blocks.count);
    mp_recording_release(&recording);
    expect(truncate(path, 0) == 0, "cannot empty %s", path);
}

static void sweep_recorded(void (*play)(void), void (*recover)(void))
{
    int file = mkstemp(path);
    expect(file >= 0 && close(file) == 0, "cannot make a file");
    setenv("MILLPOND_RECORD", path, 1);
    sweep((struct scenario){.play = play, .recover = recover, .inspect = expect_whole_recording});
    unlink(path);
}

static void use_tags_and_streams(void)
{
    fixture_enter_context();
    CUstream stream = stream_new();
    take(MP_KIB, stream);
    attempt(millpond_set_tag("decoder"));
    give(take(MP_KIB, stream), stream);
}

TEST_ALONE(sweep_recorder_library)
{
    /* Slabs take the fewest calls, and the pool has sweeps of its own. */
    setenv("MILLPOND_SHAREABLE", "1", 1);
    sweep_recorded(use_tags_and_streams, library_recover);
}

TEST_ALONE(sweep_recorder_dropin)
{
    sweep_recorded(program_allocate, program_recover);
}
