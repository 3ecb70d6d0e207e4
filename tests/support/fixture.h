/* What surrounds every test. */
#ifndef MILLPOND_TESTS_FIXTURE_H
#define MILLPOND_TESTS_FIXTURE_H

#include "support/runner.h"

/* Starts CUDA if need be. A TEST_ALONE calls this itself when it is ready. */
void fixture_begin(enum test_kind kind);

/*
 * If the fixture has begun: finishes all work, and expects right patterns, no violation, a valid
 * heap, no live block, the same current context, and that a trim leaves nothing held.
 */
void fixture_end(void);

/* Finishes all work and destroys the test's streams, so that the context may be reset. */
void fixture_leave_context(void);

/* Takes up the primary context again after a reset. */
void fixture_enter_context(void);

/* Expects a valid heap, and no race or misuse on the emulator. */
void expect_sound(void);

#endif
