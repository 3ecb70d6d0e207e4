/* Chooses the findings that a report shows. */
#include "report/findings.h"

/* Running out comes first, then lost time, then wasted memory. */
static bool is_dearer(const struct mp_finding *a, const struct mp_finding *b)
{
    bool a_is_fatal = strcmp(a->key, "out_of_memory") == 0;
    if (a_is_fatal != (strcmp(b->key, "out_of_memory") == 0))
        return a_is_fatal;
    return a->nanoseconds != b->nanoseconds ? a->nanoseconds > b->nanoseconds : a->bytes > b->bytes;
}

/* Of several processes with one fault, the worst speaks for all. */
static void offer(struct mp_report *report, const struct mp_finding *finding)
{
    size_t place = 0;
    while (place < report->finding_count && strcmp(report->findings[place].key, finding->key) != 0)
        place++;
    if (place == report->finding_count && place < MP_MOST_FINDINGS) {
        report->finding_count++;
    } else {
        place = mp_min(place, MP_MOST_FINDINGS - 1);
        if (!is_dearer(finding, &report->findings[place]))
            return;
    }
    for (; place > 0 && is_dearer(finding, &report->findings[place - 1]); place--)
        report->findings[place] = report->findings[place - 1];
    report->findings[place] = *finding;
}

void mp_findings_offer(const struct mp_analysis *analysis, struct mp_report *report, size_t index)
{
    static const mp_rule rules[] = {mp_find_allocation_loop, mp_find_waiting_frees,
                                    mp_find_pageable_copies, mp_find_ragged_copies,
                                    mp_find_out_of_memory,   mp_find_uncached_memory,
                                    mp_find_rounding,        mp_find_leak};
    for (size_t i = 0; i < MP_STALL_CAUSES + sizeof rules / sizeof rules[0]; i++) {
        struct mp_finding finding = {0};
        bool is_found = i < MP_STALL_CAUSES ? mp_find_stalls(analysis, (enum mp_cause)i, &finding)
                                            : rules[i - MP_STALL_CAUSES](analysis, &finding);
        finding.process = index;
        if (is_found)
            offer(report, &finding);
    }
}
