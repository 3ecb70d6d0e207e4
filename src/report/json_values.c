#include "report/json_values.h"

#include "os/size.h"
#include "trace/escape.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define REPLACEMENT "\xEF\xBF\xBD"
#define INDENT 2
/* Whole nanoseconds for 11 days, without the noise of binary fractions. */
#define DIGITS 15

struct destination {
    FILE *file;
    int depth;
};

json_t *mp_json_of_text(const char *text)
{
    char *valid = malloc(strlen(text) * strlen(REPLACEMENT) + 1);
    if (!valid)
        return NULL;
    char *end = valid;
    while (*text) {
        uint32_t character = 0;
        size_t length = mp_utf8_decode(text, &character);
        size_t bytes = length > 0 ? length : strlen(REPLACEMENT);
        memcpy(end, length > 0 ? text : REPLACEMENT, bytes);
        end += bytes;
        text += length > 0 ? length : 1;
    }
    *end = '\0';
    json_t *value = json_string(valid);
    free(valid);
    return value;
}

json_t *mp_json_of_name(const char *text)
{
    return text && *text ? mp_json_of_text(text) : json_null();
}

json_t *mp_json_of_count(uint64_t count)
{
    return json_integer((json_int_t)mp_min(count, INT64_MAX));
}

json_t *mp_json_of_seconds(uint64_t nanoseconds)
{
    return json_real((double)nanoseconds / 1e9);
}

static void discard(json_t **whole)
{
    json_decref(*whole);
    *whole = NULL;
}

void mp_json_append(json_t **whole, json_t *value)
{
    if (json_array_append_new(*whole, value) != 0)
        discard(whole);
}

void mp_json_put(json_t **whole, const char *name, const char *unit, json_t *value)
{
    char key[64];
    snprintf(key, sizeof key, "%s%s", name, unit);
    if (json_object_set_new(*whole, key, value) != 0)
        discard(whole);
}

/* Jansson hands over each of its line breaks alone. */
static int write_piece(const char *piece, size_t size, void *context)
{
    const struct destination *destination = context;
    fwrite(piece, 1, size, destination->file);
    if (size == 1 && *piece == '\n')
        fprintf(destination->file, "%*s", INDENT * destination->depth, "");
    return ferror(destination->file) ? -1 : 0;
}

bool mp_json_write(FILE *file, json_t *value, int depth)
{
    if (!value) {
        errno = ENOMEM;
        return false;
    }
    struct destination destination = {file, depth};
    size_t flags =
        JSON_INDENT(INDENT) | JSON_ENSURE_ASCII | JSON_ENCODE_ANY | JSON_REAL_PRECISION(DIGITS);
    bool is_written = json_dump_callback(value, write_piece, &destination, flags) == 0;
    json_decref(value);
    return is_written;
}
