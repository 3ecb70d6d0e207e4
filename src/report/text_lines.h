/* Lines for a terminal: escaped, wrapped and counted, with amounts in human units. */
#ifndef MILLPOND_REPORT_TEXT_LINES_H
#define MILLPOND_REPORT_TEXT_LINES_H

#include "report/report.h"

#include <stdio.h>

#define MP_TEXT_COLUMNS 100

struct mp_screen {
    /* NULL only to count. */
    FILE *file;
    unsigned lines;
};

/* Escapes the text and wraps it. Lines after the first start with `indent` spaces. */
MP_PRINTF(3, 4) void mp_say(struct mp_screen *screen, unsigned indent, const char *format, ...);

/* Sets a section off from the one before, if there is one. */
void mp_say_gap(struct mp_screen *screen);

/* Use a returned one as mp_clip(...).text within one expression. */
struct mp_phrase {
    char text[1024];
};

/* What does not fit is dropped. */
MP_PRINTF(2, 3) void mp_phrase_add(struct mp_phrase *phrase, const char *format, ...);

/* Escaped, and ending in "..." if it needs more than `columns`. */
struct mp_phrase mp_clip(const char *text, unsigned columns);
/* The same, padded with spaces to `columns`. */
struct mp_phrase mp_cell(const char *text, unsigned columns);

/* "function at file.cu:12 [tag]" in at most `columns`, of which there are at least 50. */
struct mp_phrase mp_place_phrase(const struct mp_place *place, const char *tag, unsigned columns);

struct mp_amount {
    char text[48];
};

/* "850 ns", "20.1 ms", "3.50 s", "12.5 min". */
struct mp_amount mp_time_amount(uint64_t nanoseconds);
/* "1,234,567". */
struct mp_amount mp_count_amount(uint64_t count);
/* "1 block", "1,024 blocks". */
struct mp_amount mp_noun_amount(uint64_t count, const char *noun);
/* "-1.5 MiB". */
struct mp_amount mp_signed_size_amount(int64_t bytes);

/* "rank 3", or "pid 1234" for a process that has none. */
struct mp_amount mp_process_name(const struct mp_recording *recording);

#endif
