/* The report for programs. The keys are a public interface: add, but never rename. */
#ifndef MILLPOND_REPORT_JSON_H
#define MILLPOND_REPORT_JSON_H

#include "report/json_values.h"
#include "report/report.h"

/* False, with errno set, if memory has run out or the write fails. */
bool mp_report_write_json(FILE *file, const struct mp_report *report);

/* A new reference, or NULL without memory. */
json_t *mp_json_of_finding(const struct mp_finding *finding);

#endif
