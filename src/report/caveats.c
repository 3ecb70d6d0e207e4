/* What a report could not see. */
#include "os/os.h"
#include "report/analysis.h"
#include "report/symbols_file.h"
#include "trace/array.h"

#include <stdarg.h>
#include <stdio.h>

/* Ranks repeat each other, and a hostile file could have millions. */
#define MOST_CAVEATS 12

struct list {
    struct mp_report *report;
    bool lacks_memory;
};

MP_PRINTF(2, 3) static void add(struct list *list, const char *format, ...)
{
    struct mp_report *report = list->report;
    struct mp_sentence caveat;
    va_list values;
    va_start(values, format);
    vsnprintf(caveat.text, sizeof caveat.text, format, values);
    va_end(values);
    for (size_t i = 0; i < report->caveats.count; i++) {
        if (i + 1 == MOST_CAVEATS || strcmp(report->caveats.items[i].text, caveat.text) == 0)
            return;
    }
    list->lacks_memory |= !MP_ARRAY_APPEND(report->caveats, caveat);
}

static void add_endings(struct list *list)
{
    const struct mp_report *report = list->report;
    size_t early = 0;
    for (size_t i = 0; i < report->processes.count; i++) {
        const struct mp_recording *recording = &report->processes.items[i].recording;
        early += recording->ending == MP_ENDED_EARLY;
        if (recording->ending == MP_ENDED_AT_DAMAGE)
            add(list, "%.200s is damaged at byte %llu. The report covers what comes before.",
                mp_os_file_name(recording->path), (unsigned long long)recording->good_bytes);
        else if (recording->ending == MP_ENDED_BY_DURATION)
            add(list, "Recording stopped while the program ran on, so leaks are unknown.");
    }
    if (early == 1 && report->processes.count == 1)
        add(list, "The recording ends early: the process was killed or still runs, or the disk was "
                  "full. Leaks and the last kernels are unknown.");
    else if (early > 0)
        add(list,
            "%zu of the recordings %s early: killed, still running, or a full disk. Leaks and "
            "the last kernels are unknown there.",
            early, early == 1 ? "ends" : "end");
}

static void add_notes(struct list *list, const struct mp_recording *recording)
{
    if (recording->recorder == MP_RECORDER_LIBRARY)
        add(list, "Only Millpond's own calls were recorded. Other allocations and other processes "
                  "count as context; `millpond explain` sees those, and kernels and waits.");
    for (size_t i = 0; i < recording->notes.count && i < MOST_CAVEATS; i++) {
        const struct mp_note_record *note = &recording->notes.items[i];
        const char *text = recording->texts.items[note->text];
        if (note->head.kind == MP_NOTE_NO_TRACING)
            add(list, "Kernels were not traced, so waits are not explained: %.250s.", text);
        else if (note->head.kind == MP_NOTE_NO_NEIGHBOURS)
            add(list, "Other processes were not seen, and count as context: %.250s.", text);
        else
            add(list, "%s", text);
    }
}

static void add_blind_spots(struct list *list, const struct mp_process_report *process)
{
    const struct mp_recording *recording = &process->recording;
    for (size_t i = 0; i < process->sites.count; i++) {
        const struct mp_site_summary *site = &process->sites.items[i];
        if (mp_origin_is_in_cache(site->origin) && site->kind != MP_MEMORY_MILLPOND &&
            site->peak_bytes > 0)
            add(list,
                "Tensors inside %s's own cache were not observed: all that it took from the "
                "driver counts as requested, and Python lines are not known.",
                site->origin->framework);
    }
    if (process->has_unfollowed_waits)
        add(list, "Too many waits overlap to follow each to its start, so parts of them are "
                  "unexplained.");
    if (recording->peak_managed_bytes > 0)
        add(list, "Where managed memory lay was not observed. What was on the device counts as "
                  "unexplained.");
    for (size_t device = 0; device < MP_MOST_DEVICES; device++) {
        if (recording->devices[device].flags & MP_DEVICE_INTEGRATED)
            add(list,
                "An integrated GPU shares the host's memory, so the rest of the system counts "
                "as context or as unexplained.");
    }
    const char *missing = mp_symbols_missing(process->symbols);
    if (missing)
        add(list, "%.200s %s, so its calls have no names.", missing, mp_code_file_excuse);
}

bool mp_caveats_gather(struct mp_report *report)
{
    struct list list = {report, false};
    add_endings(&list);
    for (size_t i = 0; i < report->processes.count; i++) {
        add_notes(&list, &report->processes.items[i].recording);
        add_blind_spots(&list, &report->processes.items[i]);
    }
    return !list.lacks_memory;
}
