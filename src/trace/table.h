/*
 * A CSV file as a table with named columns. It finds the header and the separator, passes over
 * rows that hold no data, and reads cells as numbers. Every failure sets the problem.
 */
#ifndef MILLPOND_TRACE_TABLE_H
#define MILLPOND_TRACE_TABLE_H

#include "trace/problem.h"

#include <stdio.h>

#define MP_MAX_COLUMNS 5

/* A header that a table may have. Columns are numbered by their place here, not in the file. */
struct mp_header {
    /* The header as it is usually written, for messages. */
    const char *usual_form;
    /* Those after the required ones may be absent, and then read as empty. */
    const char *columns[MP_MAX_COLUMNS];
    size_t required_count;
};

struct mp_table;

/* Reads up to the first row that is one of `headers`, and puts its index in *found. Or NULL. */
struct mp_table *mp_table_open(FILE *file, const struct mp_header *headers, size_t header_count,
                               size_t *found, struct mp_problem *problem);
void mp_table_close(struct mp_table *table);

/* Moves to the next row of data. Returns false at the end, or with the problem set. */
bool mp_table_next(struct mp_table *table);

uint32_t mp_table_line(const struct mp_table *table);
const char *mp_table_text(const struct mp_table *table, size_t column);
bool mp_table_number(struct mp_table *table, size_t column, uint64_t *value);

/* Makes `COLUMN "TEXT" complaint`, or `COLUMN is empty`, the problem. Returns false. */
bool mp_table_reject(struct mp_table *table, size_t column, const char *complaint);

/* The first line with a number that may have been rounded to an exponent form, or 0. */
uint32_t mp_table_rounded_line(const struct mp_table *table);

#endif
