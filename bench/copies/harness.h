/* What the groups of millpond-bench-copies share: their settings, failing, and taking turns. */
#ifndef MILLPOND_BENCH_COPIES_HARNESS_H
#define MILLPOND_BENCH_COPIES_HARNESS_H

#include "driver/driver.h"

enum {
    MOST_RIVALS = 3,
    MOST_ROUNDS = 1001
};

struct settings {
    size_t largest_bytes;
    /* A case goes on until it has had this many rounds and this much time. */
    unsigned rounds;
    unsigned milliseconds;
    /* Before each timing. */
    unsigned pause_milliseconds;
};

/* Does the subject's work once, in one way, and returns the microseconds that count. */
typedef double (*rival)(const void *subject);

/* Times the rivals by turns, so that drift hits them all, and gives the median of each. */
void race(const struct settings *settings, const void *subject, const rival *rivals, int count,
          double *medians);

double microseconds_since(uint64_t start_nanoseconds);

/* These end the process on a failure. For `require`, that is any cause but NULL. */
void require(const char *cause);
void require_driver(CUresult result);
void require_ok(millpond_status status);

#endif
