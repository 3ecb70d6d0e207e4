/*
 * Chooses how much the page keeps, and writes it. The limits fit nearly every recording. If the
 * numbers of one are so long that its page is still too large, they are halved until it fits, which
 * takes two or three rounds at worst. Each round is linear in the recording.
 */
#include "report/html.h"

#include "os/size.h"
#include "report/html_data.h"

#include <stdlib.h>

#define MOST_LISTED_PROCESSES 1024
#define MOST_DETAILED_PROCESSES 32

/* The page before and after its data, from page/page.cmake. */
extern const char mp_html_head[];
extern const char mp_html_tail[];

/* The processes that get a row, those that most deserve their detail first. */
struct choice {
    size_t processes[MOST_LISTED_PROCESSES];
    size_t count;
};

static void choose(struct choice *choice, size_t process)
{
    for (size_t i = 0; i < choice->count; i++) {
        if (choice->processes[i] == process)
            return;
    }
    choice->processes[choice->count++] = process;
}

static size_t greatest(const struct mp_report *report,
                       uint64_t (*measure)(const struct mp_process_report *))
{
    size_t best = 0;
    for (size_t i = 1; i < report->processes.count; i++) {
        if (measure(&report->processes.items[i]) > measure(&report->processes.items[best]))
            best = i;
    }
    return best;
}

static void choose_processes(const struct mp_report *report, struct choice *choice)
{
    choose(choice, report->main_process);
    for (size_t i = 0; i < report->finding_count; i++)
        choose(choice, report->findings[i].process);
    choose(choice, greatest(report, mp_all_lost_nanoseconds));
    choose(choice, greatest(report, mp_peak_requested_bytes));
    for (size_t i = 0; i < report->processes.count && choice->count < MOST_LISTED_PROCESSES; i++)
        choose(choice, i);
}

/* The limits of a process that has one of `parts` equal parts of the page. */
static struct mp_html_limits limits_of(size_t parts)
{
    return (struct mp_html_limits){
        .sites = mp_min(600, 1 + 1500 / parts),
        .stalls = mp_min(200, 1 + 800 / parts),
        .points = 1 + 4 * (size_t)MP_TIMELINE_POINTS / parts,
        .blocks = 1 + 16000 / parts,
        .pieces = 1 + 36000 / parts,
        .text_bytes = 1 + 900000 / parts,
    };
}

static void add_detail(struct mp_html *html, json_t *detail, const struct mp_process_report *report,
                       size_t parts)
{
    struct mp_html_process process = {html, detail, report, limits_of(parts), 0};
    process.stall_count = mp_min(report->stalls.count, process.limits.stalls);
    html->text_room = process.limits.text_bytes * 2 / 3;
    mp_html_add_memory(&process);
    mp_html_add_sites(&process);
    html->text_room += process.limits.text_bytes / 3;
    mp_html_add_lanes(&process);
}

/* The main process has half of the page, and the others share the rest. */
static void add_details(struct mp_html *html, const struct mp_report *report,
                        const struct choice *choice, size_t divisor)
{
    size_t count = mp_min(choice->count, MOST_DETAILED_PROCESSES / divisor);
    json_t *details = mp_html_set(html, html->root, "details", json_array());
    for (size_t i = 0; i < count; i++) {
        size_t parts = i == 0 ? mp_min(count, 2) : 2 * (count - 1);
        json_t *detail = mp_html_append(html, details, json_object());
        mp_html_set(html, detail, "process", json_integer((json_int_t)choice->processes[i]));
        add_detail(html, detail, &report->processes.items[choice->processes[i]], parts * divisor);
    }
}

/* The caller frees it. NULL without memory. */
static char *make_data(const struct mp_report *report, const struct choice *choice, size_t divisor)
{
    struct mp_html html;
    mp_html_open(&html);
    mp_html_add_summary(&html, report, choice->processes, choice->count);
    add_details(&html, report, choice, divisor);
    mp_html_set(&html, html.root, "hasCutTexts", json_boolean(html.has_cut_texts));
    mp_html_set(&html, html.root, "hasDroppedTexts", json_boolean(html.has_dropped_texts));
    char *data = html.has_failed ? NULL : json_dumps(html.root, JSON_COMPACT);
    mp_html_close(&html);
    return data;
}

/*
 * Only a '<' can end a script element or change how it is read, and JSON has them in strings only.
 */
static const char less_than[] = "\\u003c";

static size_t page_bytes(const char *data)
{
    size_t bytes = strlen(mp_html_head) + strlen(mp_html_tail);
    for (; *data; data++)
        bytes += *data == '<' ? strlen(less_than) : 1;
    return bytes;
}

static bool write_page(FILE *file, const char *data)
{
    (void)fputs(mp_html_head, file);
    while (*data) {
        size_t length = strcspn(data, "<");
        (void)fwrite(data, 1, length, file);
        data += length;
        for (; *data == '<'; data++)
            (void)fputs(less_than, file);
    }
    (void)fputs(mp_html_tail, file);
    return fflush(file) == 0 && !ferror(file);
}

bool mp_report_write_html(FILE *file, const struct mp_report *report)
{
    struct choice choice = {0};
    choose_processes(report, &choice);
    /* The last round has no detail at all, and the summary alone is under 2 MB. */
    for (size_t divisor = 1;; divisor *= 2) {
        char *data = make_data(report, &choice, divisor);
        if (!data)
            return false;
        bool fits = page_bytes(data) <= MP_LARGEST_PAGE || divisor > MOST_DETAILED_PROCESSES;
        bool is_written = fits && write_page(file, data);
        free(data);
        if (fits)
            return is_written;
    }
}
