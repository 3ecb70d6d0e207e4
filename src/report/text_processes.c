/* A row for each process. Of many, the rows are those of the main one and the most extreme. */
#include "report/text_sections.h"

#define HOST_COLUMNS 14
#define CAUSE_COLUMNS 30

struct choice {
    size_t indexes[MP_MOST_LISTED];
    size_t count;
};

static bool is_chosen(const struct choice *choice, size_t index)
{
    for (size_t i = 0; i < choice->count; i++) {
        if (choice->indexes[i] == index)
            return true;
    }
    return false;
}

static void choose_highest(struct choice *choice, const struct mp_report *report,
                           uint64_t (*measure)(const struct mp_process_report *))
{
    const struct mp_process_report *processes = report->processes.items;
    size_t best = SIZE_MAX;
    for (size_t i = 0; i < report->processes.count; i++) {
        if (!is_chosen(choice, i) &&
            (best == SIZE_MAX || measure(&processes[i]) > measure(&processes[best])))
            best = i;
    }
    choice->indexes[choice->count++] = best;
}

static void say_row(struct mp_screen *screen, const struct mp_process_report *process)
{
    const uint64_t *lost = process->lost_nanoseconds;
    size_t worst = 0;
    for (size_t cause = 0; cause < MP_CAUSES; cause++)
        worst = lost[cause] > lost[worst] ? cause : worst;
    struct mp_phrase loss = {""};
    if (lost[worst] > 0)
        mp_phrase_add(&loss, "%9s  %s", mp_time_amount(mp_all_lost_nanoseconds(process)).text,
                      mp_clip(mp_cause_terms[worst].label, CAUSE_COLUMNS).text);
    else
        mp_phrase_add(&loss, "%9s", "none");
    struct mp_balance peak = mp_main_peak(process);
    mp_say(screen, 2, "%-12s %s %11s %13s  %s", mp_process_name(&process->recording).text,
           mp_cell(process->recording.host, HOST_COLUMNS).text,
           mp_signed_size_amount(peak.rows[MP_ROW_REQUESTED]).text,
           mp_signed_size_amount(mp_shown_bytes(&peak)).text, loss.text);
}

void mp_say_processes(struct mp_screen *screen, const struct mp_report *report,
                      const struct mp_detail *detail)
{
    size_t count = report->processes.count;
    if (count < 2)
        return;
    struct choice choice = {.indexes = {report->main_process}, .count = 1};
    while (choice.count < count && choice.count < detail->processes)
        choose_highest(&choice, report,
                       choice.count % 2 ? mp_all_lost_nanoseconds : mp_peak_requested_bytes);
    mp_say_gap(screen);
    mp_say(screen, 2, "%-12s %-*s %11s %13s  %9s  %s", "Process", HOST_COLUMNS, "Host", "Requested",
           "Driver shows", "Time lost", "Mostly to");
    for (size_t i = 0; i < count; i++) {
        if (is_chosen(&choice, i))
            say_row(screen, &report->processes.items[i]);
    }
    if (count > choice.count)
        mp_say(screen, 2, "and %s more; the rows above have the largest requests and losses",
               mp_count_amount(count - choice.count).text);
}
