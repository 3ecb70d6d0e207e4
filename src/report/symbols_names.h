/* Names of functions as a reader wants them. */
#ifndef MILLPOND_REPORT_SYMBOLS_NAMES_H
#define MILLPOND_REPORT_SYMBOLS_NAMES_H

/*
 * Demangled, with no return type, parameters or compiler's suffix, and with long template arguments
 * as "<...>". Any other text stays as it is. The caller frees it. NULL if memory has run out.
 */
char *mp_short_name(const char *symbol);

#endif
