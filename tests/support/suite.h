/* All that a test needs. One suite runs on the emulator and on a GPU. */
#ifndef MILLPOND_TESTS_SUITE_H
#define MILLPOND_TESTS_SUITE_H

#include "support/accounts.h"
#include "support/blocks.h"
#include "support/driver.h"
#include "support/fixture.h"
#include "support/runner.h"
#include "support/streams.h"
#include "support/threads.h"

#endif
