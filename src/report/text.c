/* The report is laid out with ever shorter lists until it fits a screen or they are shortest. */
#include "report/text.h"

#include "report/text_sections.h"

#define SCREEN_LINES 45
#define COMMAND_COLUMNS 48
#define PLACE_COLUMNS 88

static const struct mp_detail details[] = {
    {.processes = 8, .holders = 5, .leaks = 3, .stalls = 6},
    {.processes = 8, .holders = 4, .leaks = 2, .stalls = 4},
    {.processes = 8, .holders = 3, .leaks = 2, .stalls = 3},
    {.processes = 4, .holders = 3, .leaks = 1, .stalls = 2},
    {.processes = 4, .holders = 2, .leaks = 1, .stalls = 1},
};

#define DETAIL_COUNT (sizeof details / sizeof *details)

static void say_main_process(struct mp_screen *screen, const struct mp_report *report)
{
    const struct mp_process_report *process = &report->processes.items[report->main_process];
    const struct mp_recording *recording = &process->recording;
    struct mp_phrase kernels = {""};
    if (process->kernel_count > 0)
        mp_phrase_add(&kernels, ", %s", mp_noun_amount(process->kernel_count, "kernel").text);
    mp_say_gap(screen);
    mp_say(screen, 2, "%s%s (%s, %s recorded%s)", report->processes.count > 1 ? "In detail: " : "",
           mp_clip(recording->command, COMMAND_COLUMNS).text, mp_process_name(recording).text,
           mp_time_amount(recording->duration).text, kernels.text);
}

static void say_finding(struct mp_screen *screen, const struct mp_report *report, size_t index)
{
    const struct mp_finding *finding = &report->findings[index];
    struct mp_phrase heading = {""};
    mp_phrase_add(&heading, "%zu. %s", index + 1, finding->title);
    if (report->processes.count > 1)
        mp_phrase_add(&heading, ", in %s",
                      mp_process_name(&report->processes.items[finding->process].recording).text);
    if (finding->is_estimate)
        mp_phrase_add(&heading, " (an estimate)");
    if (finding->origin && strcmp(finding->origin->place.function, "unknown") != 0)
        mp_phrase_add(&heading, ": %s",
                      mp_place_phrase(&finding->origin->place, "", PLACE_COLUMNS).text);
    mp_say(screen, 3, "%s", heading.text);
    mp_say(screen, 3, "   %s", finding->text);
    if (*finding->fix)
        mp_say(screen, 3, "   Fix: %s", finding->fix);
}

static void say_findings(struct mp_screen *screen, const struct mp_report *report)
{
    mp_say_gap(screen);
    mp_say(screen, 0, report->finding_count > 0 ? "Findings" : "Findings: none.");
    for (size_t i = 0; i < report->finding_count; i++)
        say_finding(screen, report, i);
}

static void say_caveats(struct mp_screen *screen, const struct mp_report *report)
{
    if (report->caveats.count > 0)
        mp_say_gap(screen);
    for (size_t i = 0; i < report->caveats.count; i++)
        mp_say(screen, 6, "Note: %s", report->caveats.items[i].text);
}

static unsigned lay_out(FILE *file, const struct mp_report *report, const struct mp_detail *detail)
{
    struct mp_screen screen = {.file = file};
    mp_say(&screen, 0, "%s", report->verdict.text);
    mp_say_processes(&screen, report, detail);
    say_main_process(&screen, report);
    mp_say_memory(&screen, report, detail);
    mp_say_time(&screen, report, detail);
    say_findings(&screen, report);
    say_caveats(&screen, report);
    return screen.lines;
}

bool mp_report_write_text(FILE *file, const struct mp_report *report)
{
    size_t level = 0;
    while (level + 1 < DETAIL_COUNT && lay_out(NULL, report, &details[level]) > SCREEN_LINES)
        level++;
    lay_out(file, report, &details[level]);
    return !ferror(file);
}
