/* Shell patterns, which not every C library can match. */
#ifndef MILLPOND_REPORT_SYMBOLS_PATTERNS_H
#define MILLPOND_REPORT_SYMBOLS_PATTERNS_H

#include <stdbool.h>

/*
 * Whether all of the text matches one of the patterns, which have | between them. In a pattern, *
 * is any text, and [a-z_] is one of those characters.
 */
bool mp_matches(const char *text, const char *patterns);

#endif
