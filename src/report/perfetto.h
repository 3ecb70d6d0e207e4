/* The recordings as Chrome's trace events, which ui.perfetto.dev opens. */
#ifndef MILLPOND_REPORT_PERFETTO_H
#define MILLPOND_REPORT_PERFETTO_H

#include "report/report.h"

#include <stdio.h>

/* Writes as it goes, so it needs no memory of its own. False if the file has an error. */
bool mp_report_write_perfetto(FILE *file, const struct mp_report *report);

#endif
