/* Reports on synthetic recordings. The caller releases each. */
#ifndef MILLPOND_TESTS_PAGE_SAMPLES_H
#define MILLPOND_TESTS_PAGE_SAMPLES_H

#include "report/report.h"

/* Zero is the default for each. */
struct sample {
    /* The name of everything that a program can name. By default each has a plain one. */
    const char *name;
    /* One process without a rank. */
    int ranks;
    bool is_untraced;
    /* It also holds 8 MiB on device 1. */
    bool has_second_device;
    /* Blocks of 4 KiB that are live at the peak, and short-lived ones after it. */
    size_t live_blocks;
    size_t passing_blocks;
    /* Kernels of 1 ns after the stalls, on streams of their own in turn. */
    size_t kernels;
    uint32_t streams;
};

/*
 * Each process runs for 1 s. Rank R holds (R + 1) * 64 MiB from one site throughout, and three
 * blocks of 32 MiB from another between 0.1 s and 0.2 s, which is its peak. The kernel "quick" on
 * stream 13 waits behind "slow" on the legacy stream 7 for 40 ms at 0.5 s, and for 20 ms at 0.7 s.
 */
void sample_report(struct sample sample, struct mp_report *report);

/* A process that did nothing. */
void empty_report(struct mp_report *report);

#endif
