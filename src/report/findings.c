/* Chooses the findings that a report shows, and sums it up in a sentence. */
#include "report/findings.h"

#include "report/text_sections.h"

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

static struct mp_sentence memory_clause(const struct mp_process_report *process)
{
    static const char *const reasons[MP_ROWS] = {
        [MP_ROW_ROUNDING] = "rounding",          [MP_ROW_PENDING] = "pending frees",
        [MP_ROW_IDLE] = "idle memory in a pool", [MP_ROW_CONTEXT] = "its context and code",
        [MP_ROW_OTHERS] = "other processes",     [MP_ROW_UNEXPLAINED] = "unexplained"};
    struct mp_sentence clause = {"took no device memory"};
    if (process->main_device < 0)
        return clause;
    struct mp_balance peak = mp_main_peak(process);
    enum mp_row largest = MP_ROW_ROUNDING;
    for (enum mp_row row = largest; row < MP_ROWS; row++)
        largest = peak.rows[row] > peak.rows[largest] ? row : largest;
    MP_WRITE(clause.text, "asked for %s and the GPU showed %s%s%s%s",
             mp_signed_size_amount(peak.rows[MP_ROW_REQUESTED]).text,
             mp_signed_size_amount(mp_shown_bytes(&peak)).text,
             peak.rows[largest] > 0 ? " (the rest is chiefly " : "",
             peak.rows[largest] > 0 ? reasons[largest] : "", peak.rows[largest] > 0 ? ")" : "");
    return clause;
}

void mp_verdict_write(struct mp_report *report)
{
    const struct mp_process_report *process = &report->processes.items[report->main_process];
    struct mp_sentence subject = {"The program"};
    if (report->processes.count > 1)
        MP_WRITE(subject.text, "Of %zu processes, %s", report->processes.count,
                 mp_process_name(&process->recording).text);
    struct mp_sentence ending = {"nothing that was observed needs a change"};
    const struct mp_finding *first = &report->findings[0];
    if (report->finding_count > 0) {
        /* Each title starts with a capital of the plain alphabet. */
        char initial = (char)(first->title[0] - 'A' + 'a');
        bool is_summed = first->nanoseconds > process->recording.duration;
        if (first->nanoseconds > 0)
            MP_WRITE(ending.text, "%s lost %s%s because %c%s",
                     is_summed ? "its threads together" : "it", first->is_estimate ? "about " : "",
                     mp_time_amount(first->nanoseconds).text, initial, first->title + 1);
        else
            MP_WRITE(ending.text, "%c%s", initial, first->title + 1);
    }
    MP_WRITE(report->verdict.text, "%.80s %.150s; %.160s.", subject.text,
             memory_clause(process).text, ending.text);
}
