/*
 * Whole numbers as programs and spreadsheets write them: 4096, 0x1000, 4096.0, 4,096, 4.096,00,
 * 4 096, 4'096 and 4.096E+03. The arithmetic is exact and ignores the locale.
 */
#ifndef MILLPOND_TRACE_NUMBER_H
#define MILLPOND_TRACE_NUMBER_H

#include <stdbool.h>
#include <stdint.h>

struct mp_number {
    uint64_t value;
    /* The point or comma that this number shows to be the decimal mark, or 0. */
    char decimal_mark;
    /* The point or comma that was taken to group thousands but may be the decimal mark, or 0. */
    char doubtful_mark;
    /* The exponent supplied digits that were not written, as when a spreadsheet has rounded. */
    bool may_be_rounded;
};

/* Returns NULL, or what is wrong with the text as the end of a sentence: "is negative". */
const char *mp_number_parse(const char *text, struct mp_number *number);

#endif
