#include "report/html_data.h"

#include "os/size.h"
#include "trace/escape.h"

#include <stdlib.h>

#define LARGEST_NUMBER (((int64_t)1 << 53) - 1)
#define NAME_BYTES 200
#define SENTENCES_BYTES 1200
#define ELLIPSIS "\xe2\x80\xa6"

/* Text 0 is empty. */
#define DROPPED_TEXT 1

void mp_html_open(struct mp_html *html)
{
    *html = (struct mp_html){.root = json_object(), .text_indexes = json_object()};
    html->texts = mp_html_set(html, html->root, "texts", json_pack("[ss]", "", "(name left out)"));
    mp_html_set(html, html->text_indexes, "", json_integer(0));
}

void mp_html_close(struct mp_html *html)
{
    json_decref(html->root);
    json_decref(html->text_indexes);
}

json_t *mp_html_set(struct mp_html *html, json_t *object, const char *key, json_t *value)
{
    if (json_object_set_new(object, key, value) == 0)
        return value;
    html->has_failed = true;
    return NULL;
}

json_t *mp_html_append(struct mp_html *html, json_t *array, json_t *value)
{
    if (json_array_append_new(array, value) == 0)
        return value;
    html->has_failed = true;
    return NULL;
}

json_t *mp_html_table(struct mp_html *html, json_t *object, const char *key, const char *columns)
{
    json_t *table = mp_html_set(html, object, key, json_object());
    mp_html_set(html, table, "columns", json_string(columns));
    return mp_html_set(html, table, "cells", json_array());
}

void mp_html_cells(struct mp_html *html, json_t *table, const uint64_t *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        mp_html_append(html, table, json_integer((json_int_t)mp_min(numbers[i], LARGEST_NUMBER)));
}

void mp_html_rows(struct mp_html *html, json_t *table, const struct mp_balance *balance)
{
    for (size_t row = 0; row < MP_ROWS; row++) {
        int64_t bytes = balance->rows[row] < LARGEST_NUMBER ? balance->rows[row] : LARGEST_NUMBER;
        mp_html_append(html, table,
                       json_integer(bytes > -LARGEST_NUMBER ? bytes : -LARGEST_NUMBER));
    }
}

void mp_html_place(struct mp_html *html, json_t *table, const struct mp_place *place)
{
    static const struct mp_place nowhere = {"", "", 0, ""};
    if (!place)
        place = &nowhere;
    MP_HTML_CELLS(html, table, mp_html_name(html, place->function), mp_html_path(html, place->file),
                  place->line, mp_html_path(html, place->module));
}

/* Writes `text` as a terminal shows it, until `limit` bytes are reached. Returns what is left. */
static const char *escape(const char *text, char *safe, size_t limit)
{
    size_t at = 0;
    while (*text && at < limit) {
        text = mp_escape_next(text, safe + at);
        at += strlen(safe + at);
    }
    safe[at] = '\0';
    return text;
}

static size_t bytes_in_page(const char *text)
{
    size_t bytes = sizeof "\"\"";
    for (; *text; text++)
        bytes += *text == '<' ? strlen("\\u003c") : 1U + (*text == '"' || *text == '\\');
    return bytes;
}

static uint64_t intern(struct mp_html *html, const char *text)
{
    const json_t *known = json_object_get(html->text_indexes, text);
    if (known)
        return (uint64_t)json_integer_value(known);
    size_t bytes = bytes_in_page(text);
    if (bytes > html->text_room) {
        html->has_dropped_texts = true;
        return DROPPED_TEXT;
    }
    html->text_room -= bytes;
    size_t index = json_array_size(html->texts);
    mp_html_append(html, html->texts, json_string(text));
    mp_html_set(html, html->text_indexes, text, json_integer((json_int_t)index));
    return index;
}

static uint64_t add_text(struct mp_html *html, const char *prefix, const char *text, size_t limit)
{
    /* With room for the last character to pass the limit, and for an ellipsis at each end. */
    char safe[SENTENCES_BYTES + 16];
    memcpy(safe, prefix, strlen(prefix) + 1);
    if (*escape(text, safe + strlen(prefix), limit)) {
        memcpy(safe + strlen(safe), ELLIPSIS, sizeof ELLIPSIS);
        html->has_cut_texts = true;
    }
    return intern(html, safe);
}

uint64_t mp_html_name(struct mp_html *html, const char *name)
{
    return add_text(html, "", name, NAME_BYTES);
}

uint64_t mp_html_path(struct mp_html *html, const char *path)
{
    size_t length = strlen(path);
    if (length <= NAME_BYTES)
        return mp_html_name(html, path);
    const char *end = path + length - NAME_BYTES;
    while ((*end & 0xC0) == 0x80)
        end++;
    html->has_cut_texts = true;
    return add_text(html, ELLIPSIS, end, NAME_BYTES);
}

uint64_t mp_html_sentences(struct mp_html *html, const char *sentences)
{
    return add_text(html, "", sentences, SENTENCES_BYTES);
}
