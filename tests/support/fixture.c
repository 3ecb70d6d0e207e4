#include "support/fixture.h"

#include "pool/validate.h"
#include "support/suite.h"

static bool begun;
static bool in_context;

void expect_sound(void)
{
    expect(!on_emulator() || emulator.violations() == 0, "the emulator saw: %s",
           emulator.last_violation());
    const char *broken = mp_validate();
    expect(!broken, "broken invariant: %s", broken);
}

void fixture_enter_context(void)
{
    driver_start();
    gate_create();
    patterns_create();
    in_context = true;
}

static void finish_work(void)
{
    settle();
    streams_destroy_all();
    expect_cuda(mp_cuda.context_synchronize());
}

void fixture_leave_context(void)
{
    finish_work();
    in_context = false;
}

void fixture_begin(enum test_kind kind)
{
    if (!in_context)
        fixture_enter_context();
    streams_set_age(kind);
    begun = true;
}

void fixture_end(void)
{
    if (!begun)
        return;
    begun = false;
    expect(current_context() == primary_context, "the current context has changed");
    finish_work();
    expect_sound();
    expect_equal(stats().live_blocks, 0);
    expect_equal(stats().requested_bytes + stats().padding_bytes, 0);
    expect_equal(stats_of(MILLPOND_HOST).live_blocks, 0);
    if (graphs_hold_memory_for_ever())
        retire_process();
    else
        expect_trim_to_return_everything();
    expect_ok(millpond_set_out_of_memory_callback(NULL, NULL));
    set_limit(0);
    expect_ok(millpond_set_options(MILLPOND_HOST, &(millpond_options){.size = sizeof(size_t)}));
    expect_sound();
}
