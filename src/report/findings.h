/* Each rule looks at one process, and fills in a finding if that process has the fault. */
#ifndef MILLPOND_REPORT_FINDINGS_H
#define MILLPOND_REPORT_FINDINGS_H

#include "os/size.h"
#include "report/analysis.h"
#include "report/text_lines.h"

#define MP_WRITE(field, ...) snprintf(field, sizeof(field), __VA_ARGS__)

typedef bool (*mp_rule)(const struct mp_analysis *analysis, struct mp_finding *finding);

bool mp_find_stalls(const struct mp_analysis *analysis, enum mp_cause cause,
                    struct mp_finding *finding);
bool mp_find_allocation_loop(const struct mp_analysis *analysis, struct mp_finding *finding);
bool mp_find_waiting_frees(const struct mp_analysis *analysis, struct mp_finding *finding);
bool mp_find_pageable_copies(const struct mp_analysis *analysis, struct mp_finding *finding);
bool mp_find_ragged_copies(const struct mp_analysis *analysis, struct mp_finding *finding);

bool mp_find_out_of_memory(const struct mp_analysis *analysis, struct mp_finding *finding);
bool mp_find_uncached_memory(const struct mp_analysis *analysis, struct mp_finding *finding);
bool mp_find_rounding(const struct mp_analysis *analysis, struct mp_finding *finding);
bool mp_find_leak(const struct mp_analysis *analysis, struct mp_finding *finding);

#endif
