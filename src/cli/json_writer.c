#include "cli/json_writer.h"

#include "trace/escape.h"

#include <inttypes.h>

#define INDENT 2
#define NANOSECONDS_PER_SECOND 1000000000U

static void start_value(struct mp_json *json, const char *key)
{
    if (json->depth > 0)
        fprintf(json->file, "%s\n%*s", json->needs_comma ? "," : "", INDENT * json->depth, "");
    if (key)
        fprintf(json->file, "\"%s\": ", key);
    json->needs_comma = true;
}

void mp_json_open(struct mp_json *json, const char *key, char bracket)
{
    start_value(json, key);
    fputc(bracket, json->file);
    json->depth++;
    json->needs_comma = false;
}

void mp_json_close(struct mp_json *json, char bracket)
{
    json->depth--;
    json->needs_comma = true;
    fprintf(json->file, "\n%*s%c%s", INDENT * json->depth, "", bracket, json->depth ? "" : "\n");
}

void mp_json_string(struct mp_json *json, const char *key, const char *text)
{
    start_value(json, key);
    fputc('"', json->file);
    while (*text) {
        uint32_t character = 0;
        size_t length = mp_utf8_decode(text, &character);
        if (length == 0)
            fputs("\\ufffd", json->file);
        else if (mp_character_is_unsafe(character))
            fprintf(json->file, "\\u%04" PRIx32, character);
        else if (character == '"' || character == '\\')
            fprintf(json->file, "\\%c", *text);
        else
            fwrite(text, 1, length, json->file);
        text += length ? length : 1;
    }
    fputc('"', json->file);
}

void mp_json_integer(struct mp_json *json, const char *key, uint64_t number)
{
    start_value(json, key);
    fprintf(json->file, "%" PRIu64, number);
}

void mp_json_seconds(struct mp_json *json, const char *key, uint64_t nanoseconds)
{
    start_value(json, key);
    fprintf(json->file, "%" PRIu64 ".%09" PRIu64, nanoseconds / NANOSECONDS_PER_SECOND,
            nanoseconds % NANOSECONDS_PER_SECOND);
}

void mp_json_boolean(struct mp_json *json, const char *key, bool truth)
{
    start_value(json, key);
    fputs(truth ? "true" : "false", json->file);
}

void mp_json_null(struct mp_json *json, const char *key)
{
    start_value(json, key);
    fputs("null", json->file);
}

void mp_json_nonzero(struct mp_json *json, const char *key, uint64_t number)
{
    if (number > 0)
        mp_json_integer(json, key, number);
    else
        mp_json_null(json, key);
}
