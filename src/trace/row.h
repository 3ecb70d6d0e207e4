/* One row of CSV: cells without their quotes and the blanks around them. */
#ifndef MILLPOND_TRACE_ROW_H
#define MILLPOND_TRACE_ROW_H

#include "trace/lines.h"

/* As many as a spreadsheet has. */
#define MP_MAX_CELLS 16384

enum mp_row_state {
    MP_ROW_BEFORE_CELL,
    MP_ROW_IN_CELL,
    MP_ROW_IN_QUOTES,
    MP_ROW_AFTER_QUOTES
};

struct mp_row {
    /* These point into `text`. */
    const char *cells[MP_MAX_CELLS];
    size_t cell_count;
    /* The line on which the row starts. */
    uint32_t line;

    char separator;
    enum mp_row_state state;
    /* Why the row is not CSV, or NULL. */
    const char *flaw;
    size_t cell_start;
    size_t length;
    char text[MP_MAX_LINE_BYTES + 2];
};

/*
 * Splits the current line, up to a quoted cell that runs past its end. It neither fails nor reads
 * on, so it can be tried with several separators, and on a title that is not CSV.
 */
void mp_row_start(struct mp_row *row, const struct mp_lines *lines, char separator);

/* Reads any further lines of the row. Fails if it is not CSV. */
bool mp_row_finish(struct mp_row *row, struct mp_lines *lines);

/* The number of cells up to the last that is not empty. */
size_t mp_row_width(const struct mp_row *row);

#endif
