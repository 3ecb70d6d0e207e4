/*
 * Writes indented JSON as it goes, so it needs no memory. Each value takes its key, or NULL at the
 * top and inside an array.
 */
#ifndef MILLPOND_CLI_JSON_WRITER_H
#define MILLPOND_CLI_JSON_WRITER_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* Set `file` and zero the rest. */
struct mp_json {
    FILE *file;
    int depth;
    bool needs_comma;
};

/* `bracket` is the one to write: '{' or '[', and '}' or ']'. */
void mp_json_open(struct mp_json *json, const char *key, char bracket);
void mp_json_close(struct mp_json *json, char bracket);

/* Bytes that are not UTF-8 become U+FFFD. */
void mp_json_string(struct mp_json *json, const char *key, const char *text);
void mp_json_integer(struct mp_json *json, const char *key, uint64_t number);
void mp_json_seconds(struct mp_json *json, const char *key, uint64_t nanoseconds);
void mp_json_boolean(struct mp_json *json, const char *key, bool truth);
void mp_json_null(struct mp_json *json, const char *key);

/* For a figure that cannot be 0 unless it is absent, and is then null. */
void mp_json_nonzero(struct mp_json *json, const char *key, uint64_t number);

#endif
