/* What debugging information says of an address: its function, and those inlined into it. */
#ifndef MILLPOND_REPORT_SYMBOLS_DWARF_H
#define MILLPOND_REPORT_SYMBOLS_DWARF_H

#include "report/symbols_file.h"

#include <elfutils/libdw.h>

struct mp_sources;

/* NULL if memory has run out. */
struct mp_sources *mp_sources_open(Dwarf *dwarf);
void mp_sources_close(struct mp_sources *sources);

/* Innermost first. Where there are too many, the outermost are kept. Returns how many it wrote. */
size_t mp_sources_at(struct mp_sources *sources, uint64_t address, struct mp_source *found,
                     size_t capacity);

#endif
