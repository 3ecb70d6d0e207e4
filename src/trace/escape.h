/* Users' text, made safe to show. */
#ifndef MILLPOND_TRACE_ESCAPE_H
#define MILLPOND_TRACE_ESCAPE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

/* Reads the character that starts `text` and returns its length, or 0 if it is not UTF-8. */
size_t mp_utf8_decode(const char *text, uint32_t *character);

/* Whether a character could move a terminal's cursor, or reorder or hide the text around it. */
bool mp_character_is_unsafe(uint32_t character);

/* The longest character of UTF-8, and the length of \xNN. */
#define MP_PIECE_BYTES 4

/* Puts the safe form of what starts `text` in `piece`, and returns the rest of the text. */
const char *mp_escape_next(const char *text, char piece[MP_PIECE_BYTES + 1]);

/* Writes all of `text`, with unsafe characters and invalid bytes as \xNN. */
void mp_print_escaped(FILE *file, const char *text);

struct mp_excerpt {
    char text[96];
};

/* The start of `text`, escaped and in quotes. Use as mp_quote(text).text in one expression. */
struct mp_excerpt mp_quote(const char *text);

#endif
