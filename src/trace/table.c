#include "trace/table.h"

#include "os/libc.h"
#include "trace/escape.h"
#include "trace/number.h"
#include "trace/row.h"

#include <stdlib.h>
#include <string.h>

#define MAX_TITLE_LINES 1000
#define ABSENT SIZE_MAX
/* With fewer of a header's names, a row is more likely a title than a damaged header. */
#define NAMES_IN_NEAR_MISS 2

/*
 * What the file shows about the point, or the comma. 4.096 is read as 4096 at once, and the end of
 * the file fails unless other numbers have shown that the point groups thousands.
 */
struct mark {
    bool is_decimal;
    uint32_t doubtful_line;
    struct mp_excerpt doubtful_text;
};

struct mp_table {
    struct mp_lines lines;
    struct mp_row row;
    struct mp_problem *problem;
    const struct mp_header *header;
    size_t header_cell_count;
    /* The cell of each column, or ABSENT. */
    size_t cells[MP_MAX_COLUMNS];
    struct mark point;
    struct mark comma;
    uint32_t rounded_line;
};

struct search {
    const struct mp_header *headers;
    size_t header_count;
    /* The usual separators, after the one that a sep= line names. */
    char separators[6];
    /* What to report if no header is found, and how many names that row had. */
    struct mp_problem near_miss;
    size_t near_miss_names;
};

static size_t find_cell(const struct mp_row *row, const char *name, size_t first)
{
    for (size_t i = first; name && i < row->cell_count; i++) {
        /* NumPy writes a header as a comment. */
        const char *text = row->cells[i] + (i == 0 ? strspn(row->cells[i], "# ") : 0);
        if (strcasecmp(text, name) == 0)
            return i;
    }
    return ABSENT;
}

static bool row_matches(const struct mp_row *row, const struct mp_header *header,
                        struct search *search)
{
    const char *missing = NULL;
    size_t names = 0;
    for (size_t i = 0; i < header->required_count; i++) {
        if (find_cell(row, header->columns[i], 0) != ABSENT)
            names++;
        else if (!missing)
            missing = header->columns[i];
    }
    if (missing && names >= NAMES_IN_NEAR_MISS && names > search->near_miss_names) {
        search->near_miss_names = names;
        mp_problem_set(&search->near_miss, row->line,
                       "the header has no column \"%s\"; expected %s", missing, header->usual_form);
    }
    return !missing;
}

/* Sets table->header if the current line is one. */
static bool try_line(struct mp_table *table, struct search *search)
{
    for (const char *separator = search->separators; *separator && !table->header; separator++) {
        mp_row_start(&table->row, &table->lines, *separator);
        for (size_t i = 0; i < search->header_count; i++) {
            const struct mp_header *header = &search->headers[i];
            if (!row_matches(&table->row, header, search))
                continue;
            if (table->header)
                return mp_problem_set(table->problem, table->row.line,
                                      "the header fits both %s and %s; rename the extra columns",
                                      table->header->usual_form, header->usual_form);
            table->header = header;
        }
    }
    return true;
}

static bool report_no_header(struct mp_table *table, const struct search *search)
{
    if (mp_problem_is_set(table->problem))
        return false;
    if (search->near_miss_names > 0) {
        *table->problem = search->near_miss;
        return false;
    }
    if (table->lines.number == 1)
        return mp_problem_set(table->problem, 1, "the file is empty");
    char forms[256] = "";
    for (size_t i = 0; i < search->header_count; i++) {
        size_t length = strlen(forms);
        (void)snprintf(forms + length, sizeof forms - length, "%s%s", i ? " or " : "",
                       search->headers[i].usual_form);
    }
    return mp_problem_set(table->problem, 1, "no header%s; expected %s",
                          table->lines.number > MAX_TITLE_LINES ? " in the first 1000 lines" : "",
                          forms);
}

static bool find_header(struct mp_table *table, struct search *search)
{
    while (!table->header) {
        if (!mp_lines_next(&table->lines) || table->lines.number > MAX_TITLE_LINES)
            return report_no_header(table, search);
        const char *text = table->lines.text + (table->lines.text[0] == '"');
        if (strncasecmp(text, "sep=", 4) == 0 && text[4])
            search->separators[0] = text[4];
        if (!try_line(table, search))
            return false;
    }
    return mp_row_finish(&table->row, &table->lines);
}

static bool locate_columns(struct mp_table *table)
{
    const struct mp_row *row = &table->row;
    table->header_cell_count = row->cell_count;
    for (size_t i = 0; i < MP_MAX_COLUMNS; i++) {
        const char *name = table->header->columns[i];
        table->cells[i] = find_cell(row, name, 0);
        if (table->cells[i] != ABSENT && find_cell(row, name, table->cells[i] + 1) != ABSENT)
            return mp_problem_set(table->problem, row->line, "two columns are named \"%s\"", name);
    }
    return true;
}

struct mp_table *mp_table_open(FILE *file, const struct mp_header *headers, size_t header_count,
                               size_t *found, struct mp_problem *problem)
{
    struct mp_table *table = calloc(1, sizeof *table);
    if (!table) {
        mp_problem_set_no_memory(problem);
        return NULL;
    }
    table->problem = problem;
    struct search search = {
        .headers = headers, .header_count = header_count, .separators = ",,;\t|"};
    if (!mp_lines_open(&table->lines, file, problem) || !find_header(table, &search) ||
        !locate_columns(table)) {
        free(table);
        return NULL;
    }
    *found = (size_t)(table->header - headers);
    return table;
}

void mp_table_close(struct mp_table *table)
{
    free(table);
}

static bool repeats_header(const struct mp_table *table)
{
    for (size_t i = 0; i < table->header->required_count; i++) {
        if (strcasecmp(mp_table_text(table, i), table->header->columns[i]) != 0)
            return false;
    }
    return true;
}

/* "#7" may be an id, so a comment has a space after its sign, or no separator. */
static bool is_comment(const char *text, char separator)
{
    return text[0] == '#' && (text[1] == ' ' || !strchr(text, separator));
}

/* A stray separator shifts the cells after it, so the surplus is never just dropped. */
static bool check_width(struct mp_table *table)
{
    const struct mp_row *row = &table->row;
    if (mp_row_width(row) > table->header_cell_count)
        return mp_problem_set(table->problem, row->line,
                              "the row has %zu cells and the header only %zu; a cell that "
                              "contains the separator needs quotes",
                              mp_row_width(row), table->header_cell_count);
    for (size_t i = 0; i < table->header->required_count; i++) {
        if (table->cells[i] >= row->cell_count)
            return mp_problem_set(table->problem, row->line, "the row %s ends before column \"%s\"",
                                  mp_quote(table->lines.text).text, table->header->columns[i]);
    }
    return true;
}

static void check_mark(struct mp_table *table, const struct mark *mark, bool groups_thousands)
{
    if (mark->doubtful_line == 0 || (groups_thousands && !mark->is_decimal))
        return;
    mp_problem_set(table->problem, mark->doubtful_line,
                   "%s may have thousands or decimals, and the other numbers do not settle it; "
                   "save numbers as plain digits",
                   mark->doubtful_text.text);
}

bool mp_table_next(struct mp_table *table)
{
    char separator = table->row.separator;
    while (mp_lines_next(&table->lines)) {
        if (is_comment(table->lines.text, separator))
            continue;
        mp_row_start(&table->row, &table->lines, separator);
        if (!mp_row_finish(&table->row, &table->lines))
            return false;
        if (mp_row_width(&table->row) > 0 && !repeats_header(table))
            return check_width(table);
    }
    if (!mp_problem_is_set(table->problem)) {
        /* Where the decimal mark is a comma, spreadsheets separate cells with something else. */
        check_mark(table, &table->comma, table->point.is_decimal || separator == ',');
        check_mark(table, &table->point, table->comma.is_decimal);
    }
    return false;
}

uint32_t mp_table_line(const struct mp_table *table)
{
    return table->row.line;
}

const char *mp_table_text(const struct mp_table *table, size_t column)
{
    size_t cell = table->cells[column];
    return cell < table->row.cell_count ? table->row.cells[cell] : "";
}

bool mp_table_reject(struct mp_table *table, size_t column, const char *complaint)
{
    const char *name = table->header->columns[column];
    const char *text = mp_table_text(table, column);
    if (*text == '\0')
        return mp_problem_set(table->problem, table->row.line, "%s is empty", name);
    return mp_problem_set(table->problem, table->row.line, "%s %s %s", name, mp_quote(text).text,
                          complaint);
}

bool mp_table_number(struct mp_table *table, size_t column, uint64_t *value)
{
    const char *text = mp_table_text(table, column);
    struct mp_number number;
    const char *complaint = mp_number_parse(text, &number);
    if (complaint)
        return mp_table_reject(table, column, complaint);

    table->point.is_decimal |= number.decimal_mark == '.';
    table->comma.is_decimal |= number.decimal_mark == ',';
    struct mark *doubtful = number.doubtful_mark == '.' ? &table->point : &table->comma;
    if (number.doubtful_mark && doubtful->doubtful_line == 0) {
        doubtful->doubtful_line = table->row.line;
        doubtful->doubtful_text = mp_quote(text);
    }
    if (number.may_be_rounded && table->rounded_line == 0)
        table->rounded_line = table->row.line;
    *value = number.value;
    return true;
}

uint32_t mp_table_rounded_line(const struct mp_table *table)
{
    return table->rounded_line;
}
