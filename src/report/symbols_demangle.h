/* The C++ library's demangler, kept within bounds. */
#ifndef MILLPOND_REPORT_SYMBOLS_DEMANGLE_H
#define MILLPOND_REPORT_SYMBOLS_DEMANGLE_H

/* The caller frees the name. NULL if the symbol is not valid, or its name is too long. */
char *mp_demangle(const char *symbol);

#endif
