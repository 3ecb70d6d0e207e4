/* Each group prints its table, and returns how many of its copies gave wrong bytes. */
#ifndef MILLPOND_BENCH_COPIES_GROUPS_H
#define MILLPOND_BENCH_COPIES_GROUPS_H

#include "harness.h"

int run_pageable(const struct settings *settings, CUstream stream);
int run_pinned(const struct settings *settings, CUstream stream);
int run_floor(const struct settings *settings, CUstream stream);
int run_2d(const struct settings *settings, CUstream stream);
int run_allocate(const struct settings *settings, CUstream stream);

#endif
