#include "os/size.h"

#include <stdio.h>
#include <string.h>

/* The C library's character classes follow the program's locale, so these are our own. */
static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool is_letter(char c, char lower)
{
    return c == lower || c == lower - 'a' + 'A';
}

static const char *skip_blanks(const char *text)
{
    return text + strspn(text, " \t");
}

/* Returns the bytes in the unit that is all of `text`, or 0. */
static uint64_t parse_unit(const char *text)
{
    static const char prefixes[] = "kmgt";
    unsigned power = 0;
    for (unsigned i = 0; prefixes[i]; i++) {
        if (is_letter(*text, prefixes[i]))
            power = i + 1;
    }
    text += power > 0;

    uint64_t base = 1024;
    if (power > 0 && is_letter(*text, 'i')) {
        text += is_letter(text[1], 'b') ? 2 : 1;
    } else if (is_letter(*text, 'b')) {
        base = 1000;
        text++;
    }
    if (*skip_blanks(text))
        return 0;

    uint64_t unit = 1;
    while (power--)
        unit *= base;
    return unit;
}

bool mp_size_parse(const char *text, uint64_t *bytes)
{
    text = skip_blanks(text);
    if (!is_digit(*text))
        return false;
    uint64_t whole = 0;
    for (; is_digit(*text); text++) {
        uint64_t digit = (uint64_t)(*text - '0');
        if (whole > (UINT64_MAX - digit) / 10)
            return false;
        whole = whole * 10 + digit;
    }

    const char *decimals = text + (*text == '.');
    size_t decimal_count = strspn(decimals, "0123456789");
    uint64_t unit = parse_unit(skip_blanks(decimals + decimal_count));
    if (unit == 0 || (decimals != text && (decimal_count == 0 || unit == 1)))
        return false;

    uint64_t fraction = 0;
    while (decimal_count--)
        fraction = (fraction + (uint64_t)(decimals[decimal_count] - '0') * unit) / 10;
    if (whole > (UINT64_MAX - fraction) / unit)
        return false;
    *bytes = whole * unit + fraction;
    return true;
}

struct mp_size_text mp_size_format(uint64_t bytes)
{
    static const char *const names[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    unsigned power = 0;
    uint64_t unit = 1;
    for (; bytes / unit >= 1024; unit *= 1024)
        power++;
    uint64_t tenths = bytes / unit * 10 + (bytes % unit * 10 + unit / 2) / unit;

    struct mp_size_text result;
    if (tenths % 10 == 0)
        (void)snprintf(result.text, sizeof result.text, "%u %s", (unsigned)(tenths / 10),
                       names[power]);
    else
        (void)snprintf(result.text, sizeof result.text, "%u.%u %s", (unsigned)(tenths / 10),
                       (unsigned)(tenths % 10), names[power]);
    return result;
}
