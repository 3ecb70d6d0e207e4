/* What the test and the program that it runs agree on. */
#ifndef MILLPOND_TESTS_DROPIN_RUNS_H
#define MILLPOND_TESTS_DROPIN_RUNS_H

/* The variable that holds LD_LIBRARY_PATH as it was before `millpond run` changed it. */
#define PLAIN_LIBRARY_PATH "DROPIN_TEST_LIBRARY_PATH"

/* The limit that the scenario of that name is run under. */
#define LIMIT_MIB 16
#define LIMIT_OPTION "--limit", "16MiB"

#endif
