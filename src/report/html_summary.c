/* What the page says of the whole report, and the row of each process. */
#include "os/os.h"
#include "os/size.h"
#include "report/html_data.h"

#define MOST_CAVEATS 40
/* The first is more than the terms, the findings and the caveats can take together. */
#define SENTENCES_ROOM 400000
#define PROCESSES_ROOM 300000

static void add_terms(struct mp_html *html, const char *key, const struct mp_term *terms,
                      size_t count)
{
    json_t *table = mp_html_table(html, html->root, key, "$key $label $meaning");
    for (size_t i = 0; i < count; i++) {
        MP_HTML_CELLS(html, table, mp_html_name(html, terms[i].key),
                      mp_html_name(html, terms[i].label),
                      mp_html_sentences(html, terms[i].meaning));
    }
}

static void add_findings(struct mp_html *html, const struct mp_report *report)
{
    json_t *table =
        mp_html_table(html, html->root, "findings",
                      "process nanoseconds bytes isEstimate $title $text $fix " MP_HTML_PLACE);
    for (size_t i = 0; i < report->finding_count; i++) {
        const struct mp_finding *finding = &report->findings[i];
        MP_HTML_CELLS(html, table, finding->process, finding->nanoseconds, finding->bytes,
                      finding->is_estimate, mp_html_sentences(html, finding->title),
                      mp_html_sentences(html, finding->text),
                      mp_html_sentences(html, finding->fix));
        mp_html_place(html, table, finding->origin ? &finding->origin->place : NULL);
    }
}

static void add_caveats(struct mp_html *html, const struct mp_report *report)
{
    json_t *table = mp_html_table(html, html->root, "caveats", "$text");
    for (size_t i = 0; i < mp_min(report->caveats.count, MOST_CAVEATS); i++)
        MP_HTML_CELLS(html, table, mp_html_sentences(html, report->caveats.items[i].text));
}

/* Without its folders, which say more about a user than a shared page should. */
static const char *file_name(const struct mp_recording *recording)
{
    return mp_os_file_name(recording->path ? recording->path : "");
}

#define PROCESS_COLUMNS                                                                            \
    "index hasRank rank pid $host $command $recording startSeconds duration hasTracing hasExited " \
    "kernelCount stallCount siteCount hostBytes managedBytes lost* hasDevice "

#define DEVICE_COLUMNS "device $deviceName totalBytes isMeasured knowsOthers peakTime rows*"

static void add_process(struct mp_html *html, json_t *table,
                        const struct mp_process_report *process)
{
    const struct mp_recording *recording = &process->recording;
    bool has_rank = recording->rank >= 0;
    MP_HTML_CELLS(html, table, has_rank, has_rank ? (uint64_t)recording->rank : 0, recording->pid,
                  mp_html_name(html, recording->host), mp_html_name(html, recording->command),
                  mp_html_path(html, file_name(recording)), recording->calendar_time / 1000000000,
                  recording->duration, recording->has_tracing,
                  recording->ending == MP_ENDED_AT_EXIT, process->kernel_count,
                  process->stall_count, process->sites.count, recording->peak_host_bytes,
                  recording->peak_managed_bytes);
    mp_html_cells(html, table, process->lost_nanoseconds, MP_CAUSES);

    bool has_device = process->main_device >= 0;
    size_t number = has_device ? (size_t)process->main_device : 0;
    const struct mp_recorded_device *device = &recording->devices[number];
    const struct mp_device_memory *memory = &recording->memory[number];
    MP_HTML_CELLS(html, table, has_device, number,
                  mp_html_name(html, device->is_present ? device->name : ""), device->total_bytes,
                  memory->is_measured, memory->knows_others, memory->peak.time);
    mp_html_rows(html, table, &memory->peak);
}

void mp_html_add_summary(struct mp_html *html, const struct mp_report *report,
                         const size_t *processes, size_t count)
{
    html->text_room = SENTENCES_ROOM;
    add_terms(html, "rowTerms", mp_row_terms, MP_ROWS);
    add_terms(html, "causeTerms", mp_cause_terms, MP_CAUSES);
    add_terms(html, "memoryTerms", mp_memory_terms, MP_MEMORY_KINDS);
    json_t *table = mp_html_table(html, html->root, "summary",
                                  "$verdict mainProcess processCount caveatCount stallCauses");
    MP_HTML_CELLS(html, table, mp_html_sentences(html, report->verdict.text), report->main_process,
                  report->processes.count, report->caveats.count, MP_STALL_CAUSES);
    add_findings(html, report);
    add_caveats(html, report);

    html->text_room = PROCESSES_ROOM;
    table = mp_html_table(html, html->root, "processes", PROCESS_COLUMNS DEVICE_COLUMNS);
    for (size_t i = 0; i < count; i++) {
        MP_HTML_CELLS(html, table, processes[i]);
        add_process(html, table, &report->processes.items[processes[i]]);
    }
}
