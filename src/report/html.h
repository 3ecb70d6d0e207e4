/* The report as one page that needs no network, and has at most MP_LARGEST_PAGE bytes. */
#ifndef MILLPOND_REPORT_HTML_H
#define MILLPOND_REPORT_HTML_H

#include "report/report.h"

#include <stdio.h>

#define MP_LARGEST_PAGE 5000000

/* False if a write failed or memory ran out. It flushes the file, and leaves it open. */
bool mp_report_write_html(FILE *file, const struct mp_report *report);

#endif
