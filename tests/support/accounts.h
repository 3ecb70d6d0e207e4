/* Expectations about the library's results, options and accounts. */
#ifndef MILLPOND_TESTS_ACCOUNTS_H
#define MILLPOND_TESTS_ACCOUNTS_H

#include "millpond.h"
#include "os/size.h"
#include "support/runner.h"

#define SMALLEST_PAGE (2 * MP_MIB)
#define LARGEST_PAGE (32 * MP_MIB)

#define expect_ok(call) expect_status_at(__FILE__, __LINE__, #call, call, MILLPOND_OK)
#define expect_status(call, status) expect_status_at(__FILE__, __LINE__, #call, call, status)
void expect_status_at(const char *file, int line, const char *call, millpond_status actual,
                      millpond_status expected);

#define expect_error_to_say(words) expect_error_to_say_at(__FILE__, __LINE__, words)
void expect_error_to_say_at(const char *file, int line, const char *words);

#define expect_out_of_memory(bytes, stream)                                                        \
    expect_out_of_memory_at(__FILE__, __LINE__, bytes, stream)
void expect_out_of_memory_at(const char *file, int line, size_t bytes, millpond_stream stream);

/* Both expect the accounts to add up. */
millpond_stats stats_of(int device);
millpond_stats stats(void);

/* Expects that nothing has been allocated, freed or asked of the driver since `before`. */
void expect_unchanged(millpond_stats before);

/* Device 0's. */
millpond_options options_in_force(void);
/* On every device, with the other options at their defaults. */
void set_limit(size_t bytes);

/* False where the pool is made of plain slabs. */
bool pages_can_move(void);

/* Both trim again and again, since the driver reports the end of a graph in its own time. */
void expect_trim_to_return_everything(void);
void expect_trim_to_leave_nothing_pending(void);

#endif
