/* One report at a time, from a stored recording or from one that a test builds. */
#ifndef MILLPOND_TESTS_STALLS_SUPPORT_H
#define MILLPOND_TESTS_STALLS_SUPPORT_H

#include "os/size.h"
#include "report/report.h"
#include "support/builder.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define US UINT64_C(1000)
#define MS UINT64_C(1000000)

extern struct builder builder;
extern struct mp_report report;
extern const struct mp_process_report *process;

/* Both check that every stall's parts add up. */
void report_on(const char *path);
void report_on_built(void);

/* Starts a traced recording with a legacy stream 1, a blocking stream 2, and streams 3 to 5. */
void build(void);
int tear_down(void **state);
#define TEST(name) cmocka_unit_test_teardown(name, tear_down)

/* A kernel that the GPU gets to as it starts. */
void kernel(const char *name, uint32_t stream, uint64_t queued, uint64_t start, uint64_t end);

/* Sets the stream and the times of the builder's next call. */
void call_on(uint32_t stream, uint64_t start, uint64_t end);

/* The keys of the findings, in order and with spaces between. */
void assert_findings(const char *keys);

#endif
