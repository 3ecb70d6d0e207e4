#include "trace/number.h"

#include <string.h>

#define DIGITS "0123456789"
#define NOT_A_NUMBER "is not a number"
#define NOT_WHOLE "is not a whole number"
#define TOO_LARGE "is too large"

/* A decimal number's parts. Marks between thousands may stand among the whole digits. */
struct parts {
    const char *whole;
    const char *whole_end;
    const char *fraction;
    size_t fraction_digits;
    int exponent;
    const char *group_mark;
    unsigned group_count;
};

static bool append_digit(uint64_t *value, unsigned base, unsigned digit)
{
    if (*value > (UINT64_MAX - digit) / base)
        return false;
    *value = *value * base + digit;
    return true;
}

static const char *parse_hexadecimal(const char *text, uint64_t *value)
{
    if (*text == '\0' || text[strspn(text, DIGITS "abcdefABCDEF")] != '\0')
        return NOT_A_NUMBER;
    for (; *text; text++) {
        int digit = *text <= '9' ? *text - '0' : (*text | 0x20) - 'a' + 10;
        if (!append_digit(value, 16, (unsigned)digit))
            return TOO_LARGE;
    }
    return NULL;
}

/* The mark at `text`, if a group of three digits follows it. */
static const char *find_group_mark(const char *text)
{
    /* The last five: no-break, narrow and thin spaces, an apostrophe, and Latin-1's space. */
    static const char *const marks[] = {
        ",", ".", " ", "'", "_", "\xC2\xA0", "\xE2\x80\xAF", "\xE2\x80\x89", "\xE2\x80\x99", "\xA0",
    };
    for (size_t i = 0; *text && i < sizeof marks / sizeof *marks; i++) {
        size_t length = strlen(marks[i]);
        if (strncmp(text, marks[i], length) == 0 && strspn(text + length, DIGITS) == 3)
            return marks[i];
    }
    return NULL;
}

static const char *scan_whole(const char *text, struct parts *parts)
{
    size_t leading = strspn(text, DIGITS);
    const char *at = text + leading;
    const char *mark = leading <= 3 && *text != '0' ? find_group_mark(at) : NULL;
    /* In 4.096E+03 the point is the decimal mark. */
    if (mark && (at[strlen(mark) + 3] | 0x20) == 'e')
        mark = NULL;
    for (; mark && find_group_mark(at) == mark; at += strlen(mark) + 3)
        parts->group_count++;
    parts->group_mark = mark ? mark : "";
    parts->whole = text;
    parts->whole_end = at;
    return at;
}

/* Returns the end of the exponent, or `text` if none is there. */
static const char *scan_exponent(const char *text, int *exponent)
{
    if (*text != 'e' && *text != 'E')
        return text;
    const char *digits = text + 1 + (text[1] == '+' || text[1] == '-');
    size_t count = strspn(digits, DIGITS);
    if (count == 0 || count > 3)
        return text;
    for (size_t i = 0; i < count; i++)
        *exponent = *exponent * 10 + (digits[i] - '0');
    if (text[1] == '-')
        *exponent = -*exponent;
    return digits + count;
}

static char other_mark(char mark)
{
    return mark == '.' ? ',' : '.';
}

static bool scan(const char *text, struct parts *parts, struct mp_number *number)
{
    if (strspn(text, DIGITS) == 0)
        return false;
    text = scan_whole(text, parts);
    char group_mark = *parts->group_mark;
    if ((*text == '.' || *text == ',') && *text != group_mark) {
        number->decimal_mark = *text++;
        parts->fraction_digits = strspn(text, DIGITS);
    } else if (group_mark == '.' || group_mark == ',') {
        if (parts->group_count > 1)
            number->decimal_mark = other_mark(group_mark);
        else
            number->doubtful_mark = group_mark;
    }
    parts->fraction = text;
    return *scan_exponent(text + parts->fraction_digits, &parts->exponent) == '\0';
}

static const char *evaluate(const struct parts *parts, struct mp_number *number)
{
    for (const char *at = parts->whole; at < parts->whole_end; at++) {
        if (*at >= '0' && *at <= '9' && !append_digit(&number->value, 10, (unsigned)(*at - '0')))
            return TOO_LARGE;
    }
    for (int i = 0; i > parts->exponent; i--, number->value /= 10) {
        if (number->value % 10 != 0)
            return NOT_WHOLE;
    }

    size_t shift = parts->exponent > 0 ? (size_t)parts->exponent : 0;
    for (size_t i = 0; i < shift; i++) {
        int digit = i < parts->fraction_digits ? parts->fraction[i] - '0' : 0;
        if (!append_digit(&number->value, 10, (unsigned)digit))
            return TOO_LARGE;
    }
    for (size_t i = shift; i < parts->fraction_digits; i++) {
        if (parts->fraction[i] != '0')
            return NOT_WHOLE;
    }
    number->may_be_rounded = shift > parts->fraction_digits;
    return NULL;
}

const char *mp_number_parse(const char *text, struct mp_number *number)
{
    *number = (struct mp_number){0};
    if (text[0] == '0' && (text[1] == 'x' || text[1] == 'X'))
        return parse_hexadecimal(text + 2, &number->value);
    bool is_negative = *text == '-';
    struct parts parts = {0};
    if (!scan(text + (is_negative || *text == '+'), &parts, number))
        return NOT_A_NUMBER;
    return is_negative ? "is negative" : evaluate(&parts, number);
}
