/* The sections of the text report. Each prints nothing if it has nothing to say. */
#ifndef MILLPOND_REPORT_TEXT_SECTIONS_H
#define MILLPOND_REPORT_TEXT_SECTIONS_H

#include "report/text_lines.h"

#define MP_MOST_LISTED 8

/* The most items of each list, none above MP_MOST_LISTED. */
struct mp_detail {
    size_t processes;
    size_t holders;
    size_t leaks;
    size_t stalls;
};

void mp_say_processes(struct mp_screen *screen, const struct mp_report *report,
                      const struct mp_detail *detail);

/* These are of the main process. */
void mp_say_memory(struct mp_screen *screen, const struct mp_report *report,
                   const struct mp_detail *detail);
void mp_say_time(struct mp_screen *screen, const struct mp_report *report,
                 const struct mp_detail *detail);

#endif
