#include "trace/lines.h"

#include "os/libc.h"

#include <errno.h>
#include <string.h>

#define END (-1)
#define BYTE_ORDER_MARK "\xEF\xBB\xBF"
#define REPLACEMENT_CHARACTER 0xFFFD
/* Control-Z, with which `copy` on Windows ends a file. */
#define DOS_END_MARK 0x1A

static bool starts_with(const struct mp_lines *lines, const char *bytes, size_t length)
{
    return lines->start_length >= length && memcmp(lines->start, bytes, length) == 0;
}

static const char *advice_on_binary_file(const struct mp_lines *lines)
{
    if (starts_with(lines, "PK\x03\x04", 4) || starts_with(lines, "\xD0\xCF\x11\xE0", 4))
        return "this is a workbook or a zip archive, not text; save the trace as CSV";
    if (starts_with(lines, "\x1F\x8B", 2))
        return "this is compressed with gzip; use `zcat FILE | millpond replay -`";
    return NULL;
}

/* Without a byte order mark the zero bytes tell, since a trace starts with ASCII. */
static void detect_encoding(struct mp_lines *lines)
{
    const unsigned char *start = lines->start;
    lines->unit_bytes = 1;
    if (lines->start_length < sizeof lines->start)
        return;
    lines->is_big_endian = start[0] == 0 || starts_with(lines, "\xFE\xFF", 2);
    if ((start[0] == 0 && start[1] == 0) || (start[2] == 0 && start[3] == 0))
        lines->unit_bytes = 4;
    else if (lines->is_big_endian || start[1] == 0 || starts_with(lines, "\xFF\xFE", 2))
        lines->unit_bytes = 2;
}

bool mp_lines_open(struct mp_lines *lines, FILE *file, struct mp_problem *problem)
{
    lines->file = file;
    lines->problem = problem;
    lines->start_length = fread(lines->start, 1, sizeof lines->start, file);
    if (ferror(file))
        return mp_problem_set(problem, 0, "cannot read: %s", strerror(errno));
    const char *advice = advice_on_binary_file(lines);
    if (advice)
        return mp_problem_set(problem, 1, "%s", advice);
    detect_encoding(lines);
    return true;
}

static int next_byte(struct mp_lines *lines)
{
    if (lines->start_used < lines->start_length)
        return lines->start[lines->start_used++];
    int byte = getc_unlocked(lines->file);
    if (byte == EOF && ferror(lines->file))
        mp_problem_set(lines->problem, 0, "cannot read: %s", strerror(errno));
    return byte;
}

static int64_t next_unit(struct mp_lines *lines)
{
    int64_t unit = 0;
    for (unsigned i = 0; i < lines->unit_bytes; i++) {
        int64_t byte = next_byte(lines);
        if (byte == EOF && i > 0)
            mp_problem_set(lines->problem, lines->number,
                           "the file ends in the middle of a UTF-%u character",
                           8 * lines->unit_bytes);
        if (byte == EOF)
            return END;
        unit |= byte << 8 * (lines->is_big_endian ? lines->unit_bytes - 1 - i : i);
    }
    return unit;
}

static size_t encode_utf8(uint32_t character, char *text)
{
    if (character > 0x10FFFF || (character >= 0xD800 && character < 0xE000))
        character = REPLACEMENT_CHARACTER;
    size_t length = 2U + (character >= 0x800) + (character >= 0x10000);
    for (size_t i = length - 1; i > 0; i--, character >>= 6)
        text[i] = (char)(0x80 | (character & 0x3F));
    text[0] = (char)(0xFF00U >> length | character);
    return length;
}

/* Appends a unit and returns the line's new length. `previous` is the unit before it. */
static size_t append(struct mp_lines *lines, size_t length, uint32_t previous, uint32_t unit)
{
    if (lines->unit_bytes == 1 || unit < 0x80) {
        lines->text[length] = (char)unit;
        return length + 1;
    }
    if (previous >> 10 == 0xD800 >> 10 && unit >> 10 == 0xDC00 >> 10) {
        /* The pair takes the place of the replacement that its first half was given. */
        length -= 3;
        unit = 0x10000 + ((previous & 0x3FF) << 10 | (unit & 0x3FF));
    }
    return length + encode_utf8(unit, lines->text + length);
}

/* Joined files have a mark at the start of each part, so any line may have one. */
static void finish_line(struct mp_lines *lines, size_t length)
{
    size_t mark = strlen(BYTE_ORDER_MARK);
    size_t start = 0;
    lines->text[length] = '\0';
    while (strncmp(lines->text + start, BYTE_ORDER_MARK, mark) == 0)
        start += mark;
    if (start > 0)
        memmove(lines->text, lines->text + start, length - start + 1);
}

bool mp_lines_next(struct mp_lines *lines)
{
    if (++lines->number > MP_MAX_LINES)
        return mp_problem_set(lines->problem, lines->number, "more than %u lines", MP_MAX_LINES);
    int64_t unit = next_unit(lines);
    if (unit == '\n' && lines->follows_return)
        unit = next_unit(lines);

    size_t length = 0;
    for (uint32_t previous = 0; unit != END && unit != '\n' && unit != '\r';) {
        if (unit == 0)
            return mp_problem_set(lines->problem, lines->number, "a zero byte: this is not text");
        if (unit != DOS_END_MARK || length > 0)
            length = append(lines, length, previous, (uint32_t)unit);
        if (length > MP_MAX_LINE_BYTES)
            return mp_problem_set(lines->problem, lines->number, "the line is longer than 1 MiB");
        previous = (uint32_t)unit;
        unit = next_unit(lines);
    }
    lines->follows_return = unit == '\r';
    finish_line(lines, length);
    return !mp_problem_is_set(lines->problem) && (unit != END || length > 0);
}
