/* The report on one screen. */
#ifndef MILLPOND_REPORT_TEXT_H
#define MILLPOND_REPORT_TEXT_H

#include "report/report.h"

#include <stdio.h>

/* False if the file has an error. */
bool mp_report_write_text(FILE *file, const struct mp_report *report);

#endif
