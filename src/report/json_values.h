/* The report's values for jansson. Each returns a new reference, or NULL without memory. */
#ifndef MILLPOND_REPORT_JSON_VALUES_H
#define MILLPOND_REPORT_JSON_VALUES_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* Bytes that are not UTF-8 become U+FFFD. */
json_t *mp_json_of_text(const char *text);
/* The same, but null for "". */
json_t *mp_json_of_name(const char *text);
json_t *mp_json_of_count(uint64_t count);
json_t *mp_json_of_seconds(uint64_t nanoseconds);

/* These take the value's reference. If either is NULL or memory runs out, *whole becomes NULL. */
void mp_json_append(json_t **whole, json_t *value);
/* The key is `name` and then `unit`. */
void mp_json_put(json_t **whole, const char *name, const char *unit, json_t *value);

/*
 * Writes a value that lies `depth` levels deep, in ASCII so that no name can act on a terminal, and
 * drops the reference. False, with errno set, if the value is NULL or the write fails.
 */
bool mp_json_write(FILE *file, json_t *value, int depth);

#endif
