/* A strict reader of the JSON that the command writes, which has no signs and no exponents. */
#include "support.h"

#define DIGITS "0123456789"
#define MAX_DEPTH 8

struct level {
    char closer;
    size_t count;
    /* The length of the path of the object or array itself. */
    size_t path_length;
};

struct reader {
    const char *next;
    char path[256];
    struct level levels[MAX_DEPTH];
    size_t depth;
    FILE *lines;
};

static bool accept(struct reader *reader, char character)
{
    reader->next += strspn(reader->next, " \n");
    if (*reader->next != character)
        return false;
    reader->next += character != '\0';
    return true;
}

static void require(const struct reader *reader, bool is_valid)
{
    if (!is_valid)
        fail_msg("invalid JSON at: %.80s", reader->next);
}

/* With its quotes, or 0 if it is not valid. */
static size_t string_length(const char *text)
{
    size_t length = 1;
    while ((unsigned char)text[length] >= ' ' && text[length] != '"') {
        if (text[length++] != '\\')
            continue;
        bool is_code = text[length] == 'u' && strspn(text + length + 1, DIGITS "abcdef") >= 4;
        if (!is_code && text[length] != '"' && text[length] != '\\')
            return 0;
        length++;
    }
    return text[length] == '"' ? length + 1 : 0;
}

static size_t scalar_length(const char *text)
{
    static const char *const words[] = {"true", "false", "null"};
    if (*text == '"')
        return string_length(text);
    for (size_t i = 0; i < COUNT(words); i++) {
        if (strncmp(text, words[i], strlen(words[i])) == 0)
            return strlen(words[i]);
    }
    size_t whole = *text == '0' ? 1 : strspn(text, DIGITS);
    size_t decimals = whole > 0 && text[whole] == '.' ? strspn(text + whole + 1, DIGITS) : 0;
    return decimals > 0 ? whole + 1 + decimals : whole;
}

/* Reads a scalar, or only the opening of an object or array. */
static void start_value(struct reader *reader)
{
    bool is_object = accept(reader, '{');
    if (is_object || accept(reader, '[')) {
        assert_true(reader->depth < MAX_DEPTH);
        reader->levels[reader->depth++] =
            (struct level){.closer = is_object ? '}' : ']', .path_length = strlen(reader->path)};
        return;
    }
    size_t length = scalar_length(reader->next);
    require(reader, length > 0);
    fprintf(reader->lines, "%s=%.*s\n", reader->path, (int)length, reader->next);
    reader->next += length;
}

static void name_member(struct reader *reader, const struct level *level)
{
    char *end = reader->path + level->path_length;
    size_t room = sizeof reader->path - level->path_length;
    if (level->closer == ']') {
        snprintf(end, room, ".%zu", level->count);
        return;
    }
    require(reader, accept(reader, '"'));
    size_t length = string_length(reader->next - 1);
    require(reader, length > 0);
    snprintf(end, room, ".%.*s", (int)length - 2, reader->next);
    reader->next += length - 1;
    require(reader, accept(reader, ':'));
}

void flatten_json(char *text)
{
    struct reader reader = {.next = text, .lines = tmpfile()};
    assert_non_null(reader.lines);
    fputc('\n', reader.lines);
    start_value(&reader);
    while (reader.depth > 0) {
        struct level *level = &reader.levels[reader.depth - 1];
        if (accept(&reader, level->closer)) {
            reader.depth--;
            continue;
        }
        require(&reader, level->count == 0 || accept(&reader, ','));
        name_member(&reader, level);
        level->count++;
        start_value(&reader);
    }
    require(&reader, accept(&reader, '\0'));
    collect(reader.lines, text);
}
