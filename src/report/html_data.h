/*
 * The page's data, as it is gathered. It is JSON made of tables of numbers, in which a text is an
 * index of one shared list; page/data.js reads it. The two change together, so it is no promise.
 */
#ifndef MILLPOND_REPORT_HTML_DATA_H
#define MILLPOND_REPORT_HTML_DATA_H

#include "report/report.h"

#include <jansson.h>

struct mp_html {
    json_t *root;
    /* The list belongs to the root. The object gives each text's index. */
    json_t *texts;
    json_t *text_indexes;
    /* The bytes that new texts may still take. Each part sets it, so none can starve the rest. */
    size_t text_room;
    bool has_cut_texts;
    bool has_dropped_texts;
    /* Memory ran out. Every call below takes NULL for JSON, so only the end need check. */
    bool has_failed;
};

/* The most that the page keeps of one process. None is 0. */
struct mp_html_limits {
    size_t sites;
    size_t stalls;
    /* These two are shared by its devices. */
    size_t points;
    size_t blocks;
    size_t pieces;
    size_t text_bytes;
};

/* A process whose detail is being gathered into `detail`. */
struct mp_html_process {
    struct mp_html *html;
    json_t *detail;
    const struct mp_process_report *report;
    struct mp_html_limits limits;
    /* The page lists this many of the report's stalls, from the first. */
    size_t stall_count;
};

void mp_html_open(struct mp_html *html);
void mp_html_close(struct mp_html *html);

/* Each takes `value` over, and returns it borrowed, or NULL. */
json_t *mp_html_set(struct mp_html *html, json_t *object, const char *key, json_t *value);
json_t *mp_html_append(struct mp_html *html, json_t *array, json_t *value);

/* Adds a table and returns its cells. Spaces part the columns, and '$' starts one of texts. */
json_t *mp_html_table(struct mp_html *html, json_t *object, const char *key, const char *columns);

/* Numbers stop at the largest that JavaScript holds exactly. */
void mp_html_cells(struct mp_html *html, json_t *table, const uint64_t *numbers, size_t count);

#define MP_HTML_CELLS(html, table, ...)                                                            \
    do {                                                                                           \
        const uint64_t cells_[] = {__VA_ARGS__};                                                   \
        mp_html_cells(html, table, cells_, sizeof cells_ / sizeof cells_[0]);                      \
    } while (0)

/* The MP_ROWS cells of the column "rows*". */
void mp_html_rows(struct mp_html *html, json_t *table, const struct mp_balance *balance);

/* The four cells of these columns. `place` may be NULL. */
#define MP_HTML_PLACE "$function $file line $module"
void mp_html_place(struct mp_html *html, json_t *table, const struct mp_place *place);

/* Each returns a text's index. A long name keeps its start, and a long path its end. */
uint64_t mp_html_name(struct mp_html *html, const char *name);
uint64_t mp_html_path(struct mp_html *html, const char *path);
uint64_t mp_html_sentences(struct mp_html *html, const char *sentences);

/* An index of sorted numbers, of which the first is 0. */
static inline size_t mp_html_last_at_most(const uint64_t *numbers, size_t count, uint64_t number)
{
    size_t first = 0;
    while (count > 1) {
        size_t half = count / 2;
        first += numbers[first + half] <= number ? half : 0;
        count -= half;
    }
    return first;
}

/* The parts, in html_NAME.c. The summary has a row for each of the processes given. */
void mp_html_add_summary(struct mp_html *html, const struct mp_report *report,
                         const size_t *processes, size_t count);
void mp_html_add_sites(const struct mp_html_process *process);
void mp_html_add_memory(const struct mp_html_process *process);
void mp_html_add_map(const struct mp_html_process *process, size_t device_count);
void mp_html_add_lanes(const struct mp_html_process *process);

#endif
