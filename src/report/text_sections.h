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

/* "rank 3", or "pid 1234" for a process that has none. */
struct mp_amount mp_process_name(const struct mp_recording *recording);

/* What the driver shows. Like every sum of a file's numbers, it wraps if they are absurd. */
static inline int64_t mp_shown_bytes(const struct mp_balance *balance)
{
    uint64_t sum = 0;
    for (size_t row = 0; row < MP_ROWS; row++)
        sum += (uint64_t)balance->rows[row];
    return (int64_t)sum;
}

/* On the main device; all zero without one. */
static inline struct mp_balance mp_main_peak(const struct mp_process_report *process)
{
    struct mp_balance none = {0};
    return process->main_device < 0 ? none : process->recording.memory[process->main_device].peak;
}

static inline uint64_t mp_all_lost_nanoseconds(const struct mp_process_report *process)
{
    uint64_t sum = 0;
    for (size_t cause = 0; cause < MP_CAUSES; cause++)
        sum += process->lost_nanoseconds[cause];
    return sum;
}

#endif
