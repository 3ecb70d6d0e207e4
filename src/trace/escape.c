#include "trace/escape.h"

#include <string.h>

size_t mp_utf8_decode(const char *text, uint32_t *character)
{
    static const uint32_t least_of_length[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    *character = bytes[0];
    if (bytes[0] < 0x80)
        return 1;
    if (bytes[0] < 0xC0 || bytes[0] > 0xF4)
        return 0;

    size_t length = 2U + (bytes[0] >= 0xE0) + (bytes[0] >= 0xF0);
    uint32_t value = bytes[0] & (0x7FU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xC0) != 0x80)
            return 0;
        value = value << 6 | (bytes[i] & 0x3FU);
    }
    if (value < least_of_length[length] || value > 0x10FFFF || (value >= 0xD800 && value < 0xE000))
        return 0;
    *character = value;
    return length;
}

bool mp_character_is_unsafe(uint32_t character)
{
    bool is_control = character < 0x20 || (character >= 0x7F && character < 0xA0);
    bool is_invisible = (character >= 0x200B && character <= 0x200F) || character == 0xFEFF;
    bool reorders = (character >= 0x2028 && character <= 0x202E) ||
                    (character >= 0x2066 && character <= 0x2069);
    return is_control || is_invisible || reorders;
}

const char *mp_escape_next(const char *text, char piece[MP_PIECE_BYTES + 1])
{
    uint32_t character = 0;
    size_t length = mp_utf8_decode(text, &character);
    if (length == 0 || mp_character_is_unsafe(character)) {
        (void)snprintf(piece, MP_PIECE_BYTES + 1, "\\x%02x", (unsigned char)*text);
        return text + 1;
    }
    memcpy(piece, text, length);
    piece[length] = '\0';
    return text + length;
}

void mp_print_escaped(FILE *file, const char *text)
{
    while (*text) {
        char piece[MP_PIECE_BYTES + 1];
        text = mp_escape_next(text, piece);
        (void)fputs(piece, file);
    }
}

struct mp_excerpt mp_quote(const char *text)
{
    struct mp_excerpt excerpt = {"\""};
    size_t length = 1;
    while (*text && length + MP_PIECE_BYTES + sizeof "...\"" <= sizeof excerpt.text) {
        text = mp_escape_next(text, excerpt.text + length);
        length += strlen(excerpt.text + length);
    }
    (void)snprintf(excerpt.text + length, sizeof excerpt.text - length, "%s\"", *text ? "..." : "");
    return excerpt;
}
