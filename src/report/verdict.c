/* Sums a report up in one sentence. */
#include "report/findings.h"

#include <stdio.h>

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
