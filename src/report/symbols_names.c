#include "report/symbols_names.h"

#include "report/symbols_demangle.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* Enough for "<unsigned int, 256, true>", which tells two kernels apart. */
#define LONGEST_ARGUMENTS 32
#define ELISION "<...>"
#define ANONYMOUS "(anonymous namespace)"

/* Returns the end of what it wrote. */
static char *put(char *to, const char *text, size_t length)
{
    return (char *)memcpy(to, text, length) + length;
}

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static size_t word_length(const char *text)
{
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_')
        length++;
    return length;
}

static bool is_operator(const char *text)
{
    return starts_with(text, "operator") && word_length(text) == strlen("operator");
}

/* An operator's name may hold brackets that pair with nothing, and spaces. */
static size_t operator_length(const char *text)
{
    size_t length = strlen("operator");
    if (starts_with(text + length, "()"))
        return length + 2;
    if (text[length] == ' ')
        return length + strcspn(text + length, "(<");
    return length + strspn(text + length, "<>=!+-*/%&|^~,[]");
}

/* From an opening bracket to its partner. Within other brackets, < and > may be comparisons. */
static size_t group_length(const char *text)
{
    size_t at = 0;
    int angles = 0;
    int others = 0;
    do {
        size_t word = is_operator(text + at) ? operator_length(text + at) : word_length(text + at);
        if (strchr("([{", text[at]))
            others++;
        else if (strchr(")]}", text[at]))
            others--;
        else if (others == 0)
            angles += (text[at] == '<') - (text[at] == '>');
        at += word ? word : 1;
    } while (text[at] && (angles > 0 || others > 0));
    return at;
}

static size_t qualifiers_length(const char *text)
{
    static const char *const qualifiers[] = {" const", " volatile", " &", "&"};
    size_t length = 0;
    for (size_t i = 0; i < sizeof qualifiers / sizeof *qualifiers; i++)
        if (starts_with(text + length, qualifiers[i]))
            length += strlen(qualifiers[i]);
    return length;
}

/* Thrust and CUB wrap their names in a namespace that spells their version and the GPUs. */
static bool is_version(const char *text)
{
    return (starts_with(text, "THRUST_") || starts_with(text, "CUB_")) &&
           isdigit((unsigned char)strchr(text, '_')[1]) &&
           starts_with(text + word_length(text), "::");
}

/* A name is shortened in place, so `to` never passes `from`. */
struct cursor {
    const char *from;
    char *to;
};

static void keep(struct cursor *cursor, size_t length)
{
    memmove(cursor->to, cursor->from, length);
    cursor->to += length;
    cursor->from += length;
}

static void shorten_arguments(struct cursor *cursor)
{
    size_t length = group_length(cursor->from);
    if (length <= LONGEST_ARGUMENTS) {
        keep(cursor, length);
        return;
    }
    cursor->to = put(cursor->to, ELISION, strlen(ELISION));
    cursor->from += length;
}

static void shorten_piece(struct cursor *cursor)
{
    const char *text = cursor->from;
    if (starts_with(text, ANONYMOUS)) {
        keep(cursor, strlen(ANONYMOUS));
    } else if (is_operator(text)) {
        keep(cursor, operator_length(text));
        cursor->from += starts_with(cursor->from, " <");
    } else if (is_version(text)) {
        cursor->from += word_length(text) + strlen("::");
    } else if (*text == '<') {
        shorten_arguments(cursor);
    } else if (*text == '(' || *text == '[') {
        cursor->from += group_length(text);
        cursor->from += qualifiers_length(cursor->from);
    } else if (*text == '{' && !starts_with(text, "{lambda")) {
        keep(cursor, group_length(text));
    } else {
        keep(cursor, word_length(text) ? word_length(text) : 1);
    }
}

static void shorten(char *name)
{
    struct cursor cursor = {name, name};
    while (*cursor.from) {
        if (*cursor.from == ' ') {
            /* What came before was the return type. */
            cursor.from++;
            cursor.to = name;
        } else {
            shorten_piece(&cursor);
        }
    }
    *cursor.to = '\0';
}

/*
 * The demangler refuses names of over 1,024 bytes, which templated kernels often have. Their
 * leading identifiers are easy to read, and are all that would be kept.
 */
static char *leading_identifiers(const char *symbol)
{
    char *name = malloc(2 * strlen(symbol) + sizeof ELISION);
    if (!name)
        return NULL;
    char *to = name;
    const char *from = symbol + strlen("_Z");
    bool is_nested = *from == 'N';
    from += strspn(from, "NKL");
    while (isdigit((unsigned char)*from) && (is_nested || to == name)) {
        char *identifier = NULL;
        size_t length = strtoul(from, &identifier, 10);
        if (length == 0 || length > strlen(identifier))
            break;
        if (to != name)
            to = put(to, "::", strlen("::"));
        to = starts_with(identifier, "_GLOBAL__N") && length > strlen(ANONYMOUS) / 2
                 ? put(to, ANONYMOUS, strlen(ANONYMOUS))
                 : put(to, identifier, length);
        from = identifier + length;
    }
    if (*from == 'I' && to != name)
        to = put(to, ELISION, strlen(ELISION));
    *to = '\0';
    return name;
}

/* As in "main.cold" and "fill.constprop.0". */
static void cut_suffix(char *name)
{
    static const char *const suffixes[] = {".cold",       ".part.",     ".isra.",
                                           ".constprop.", ".lto_priv.", ".localalias",
                                           ".llvm.",      "@GLIBC",     "@@"};
    char *end = name + word_length(name);
    for (size_t i = 0; i < sizeof suffixes / sizeof *suffixes; i++)
        if (end != name && starts_with(end, suffixes[i]))
            *end = '\0';
}

char *mp_short_name(const char *symbol)
{
    char *plain = strdup(symbol);
    if (!plain)
        return NULL;
    cut_suffix(plain);
    /* The demangler would read the function "f" as the type float. */
    if (!starts_with(plain, "_Z"))
        return plain;
    char *name = mp_demangle(plain);
    if (!name)
        name = leading_identifiers(plain);
    if (name)
        shorten(name);
    if (!name || !*name) {
        free(name);
        return plain;
    }
    free(plain);
    return name;
}
