/* The results, as text. */
#ifndef MILLPOND_BENCH_TABLES_H
#define MILLPOND_BENCH_TABLES_H

#include "roster.h"

struct results {
    struct measurement of[ENTRANT_COUNT][BENCHMARK_COUNT];
};

/* Leaves out the rows and tables that have nothing to show. */
void tables_print(const struct results *results);

/* A row for each valid measurement. On failure, errno says why. */
bool tables_write_csv(const struct results *results, const char *device, const char *path);

#endif
