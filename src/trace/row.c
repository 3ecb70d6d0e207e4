#include "trace/row.h"

#include <string.h>

#define NO_BREAK_SPACE "\xC2\xA0"

static size_t blank_length(const char *text)
{
    if (*text == ' ' || *text == '\t' || *text == '\n')
        return 1;
    return strncmp(text, NO_BREAK_SPACE, 2) == 0 ? 2 : 0;
}

static const char *trim(char *text)
{
    while (blank_length(text))
        text += blank_length(text);
    char *end = text;
    for (char *at = text; *at;) {
        size_t blank = blank_length(at);
        at += blank ? blank : 1;
        end = blank ? end : at;
    }
    *end = '\0';
    return text;
}

static void append(struct mp_row *row, char character)
{
    if (row->length <= MP_MAX_LINE_BYTES)
        row->text[row->length++] = character;
    else
        row->flaw = "a quote opens here and does not close within 1 MiB";
}

static void end_cell(struct mp_row *row)
{
    row->text[row->length] = '\0';
    if (row->cell_count < MP_MAX_CELLS)
        row->cells[row->cell_count++] = trim(row->text + row->cell_start);
    else
        row->flaw = "the row has more than 16384 cells";
    append(row, '\0');
    row->cell_start = row->length;
    row->state = MP_ROW_BEFORE_CELL;
}

/* Each take_ function consumes what starts `text`, and returns how many bytes that was. */
static size_t take_quoted(struct mp_row *row, const char *text)
{
    if (text[0] == '"' && text[1] != '"') {
        row->state = MP_ROW_AFTER_QUOTES;
        return 1;
    }
    append(row, text[0]);
    return text[0] == '"' ? 2 : 1;
}

static size_t take_unquoted(struct mp_row *row, const char *text)
{
    if (*text == row->separator) {
        end_cell(row);
        return 1;
    }
    if (row->state != MP_ROW_IN_CELL && blank_length(text))
        return blank_length(text);
    /* ="007" is how exporters keep a spreadsheet from converting a cell. */
    size_t formula = *text == '=';
    if (row->state == MP_ROW_BEFORE_CELL && text[formula] == '"') {
        row->state = MP_ROW_IN_QUOTES;
        return formula + 1;
    }
    if (row->state == MP_ROW_AFTER_QUOTES)
        row->flaw = "text follows a closing quote";
    row->state = MP_ROW_IN_CELL;
    append(row, *text);
    return 1;
}

static void split(struct mp_row *row, const char *text)
{
    while (*text)
        text += row->state == MP_ROW_IN_QUOTES ? take_quoted(row, text) : take_unquoted(row, text);
    if (row->state != MP_ROW_IN_QUOTES)
        end_cell(row);
}

void mp_row_start(struct mp_row *row, const struct mp_lines *lines, char separator)
{
    row->cell_count = 0;
    row->line = lines->number;
    row->separator = separator;
    row->state = MP_ROW_BEFORE_CELL;
    row->flaw = NULL;
    row->cell_start = 0;
    row->length = 0;
    split(row, lines->text);
}

bool mp_row_finish(struct mp_row *row, struct mp_lines *lines)
{
    while (row->state == MP_ROW_IN_QUOTES && !row->flaw) {
        if (mp_lines_next(lines)) {
            append(row, '\n');
            split(row, lines->text);
        } else if (mp_problem_is_set(lines->problem)) {
            return false;
        } else {
            row->flaw = "a quote opens here and never closes";
        }
    }
    return !row->flaw || mp_problem_set(lines->problem, row->line, "%s", row->flaw);
}

size_t mp_row_width(const struct mp_row *row)
{
    size_t width = row->cell_count;
    while (width > 0 && row->cells[width - 1][0] == '\0')
        width--;
    return width;
}
