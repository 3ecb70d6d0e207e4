/* What the tests of loading share. Each test builds one recording, and then loads it. */
#ifndef MILLPOND_TESTS_REPORT_SUPPORT_H
#define MILLPOND_TESTS_REPORT_SUPPORT_H

#include "os/size.h"
#include "report/recording.h"
#include "support/builder.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* The address of a granule of 2 MiB. */
#define GRANULE(number) (((uint64_t)0x7F << 40) + (number) * (2 * MP_MIB))

#define RECORDING_TEST(test) cmocka_unit_test_teardown(test, forget_recording)

/* The rows of device 0 at its peak, in their order. Those left out must be 0. */
#define assert_peak(...) assert_rows(&loaded.memory[0].peak, (const uint64_t[MP_ROWS]){__VA_ARGS__})

extern struct mp_recording loaded;

/* Starts a recording, in place of any before it. */
struct builder *start_recording(enum mp_recorder recorder);

/* Loads it into `loaded`, and checks what every loaded recording promises. */
void load_recording(void);

int forget_recording(void **state);

void assert_promises(const struct mp_recording *recording);
void assert_rows(const struct mp_balance *balance, const uint64_t rows[MP_ROWS]);

/* The last point of device 0's timeline. */
const struct mp_balance *final_balance(void);

/* A repeatable number below `bound`. `seed` must not be 0. */
uint64_t random_below(uint64_t *seed, uint64_t bound);

#endif
