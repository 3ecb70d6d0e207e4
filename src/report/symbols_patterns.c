#include "report/symbols_patterns.h"

#include <string.h>

/* Returns what follows the pattern's first item if that takes the character, or else NULL. */
static const char *take(const char *pattern, char character)
{
    if (*pattern != '[')
        return *pattern == character && character != '|' ? pattern + 1 : NULL;
    bool is_listed = false;
    for (pattern++; *pattern != ']'; pattern++) {
        char first = *pattern;
        if (pattern[1] == '-' && pattern[2] != ']')
            pattern += 2;
        is_listed |= first <= character && character <= *pattern;
    }
    return is_listed ? pattern + 1 : NULL;
}

/* After a mismatch only the latest star need take more, so the time is at most the product. */
static bool matches_first(const char *text, const char *pattern)
{
    const char *after_star = NULL;
    const char *star_end = NULL;
    while (*text) {
        const char *rest = NULL;
        if (*pattern == '*') {
            after_star = ++pattern;
            star_end = text;
        } else if ((rest = take(pattern, *text)) != NULL) {
            pattern = rest;
            text++;
        } else if (after_star) {
            pattern = after_star;
            text = ++star_end;
        } else {
            return false;
        }
    }
    return strspn(pattern, "*") == strcspn(pattern, "|");
}

bool mp_matches(const char *text, const char *patterns)
{
    while (*patterns) {
        if (matches_first(text, patterns))
            return true;
        patterns += strcspn(patterns, "|");
        patterns += *patterns == '|';
    }
    return false;
}
