/*
 * A symbol refers back to its own parts, so 300 bytes of it can stand for a name of terabytes.
 * GCC's demangler has a form that hands over the name in pieces and allocates nothing, so it can be
 * abandoned halfway. Only the static library has that form. The C++ library's header is not C.
 */
#include "report/symbols_demangle.h"

#include <setjmp.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#if defined(MP_DEMANGLES_IN_PIECES)

#define LONGEST_NAME 32768
/* A reference ends in an underscore, and at most doubles the name. */
#define HARMLESS_REFERENCES 16

int __gcclibcxx_demangle_callback(const char *symbol, void (*take)(const char *, size_t, void *),
                                  void *context);

struct name {
    jmp_buf too_long;
    size_t length;
    char text[LONGEST_NAME + 1];
};

static void take_piece(const char *piece, size_t length, void *context)
{
    struct name *name = context;
    if (length > LONGEST_NAME - name->length)
        longjmp(name->too_long, 1);
    memcpy(name->text + name->length, piece, length);
    name->length += length;
}

static char *demangle_within_limit(const char *symbol)
{
    struct name name = {.length = 0};
    if (setjmp(name.too_long) != 0)
        return NULL;
    return __gcclibcxx_demangle_callback(symbol, take_piece, &name) == 0 ? strdup(name.text) : NULL;
}

/* Puts a qualifier or a negation, of the same length and grammar, for each use of a pack. */
static bool disguise_packs(char *symbol)
{
    static const char *const codes[][2] = {{"Dp", "VK"}, {"sp", "ng"}, {"sZ", "ng"}};
    bool has_packs = false;
    for (size_t i = 0; i < sizeof codes / sizeof *codes; i++) {
        for (char *at = symbol; (at = strstr(at, codes[i][0])); has_packs = true)
            memcpy(at, codes[i][1], 2);
    }
    return has_packs;
}

static bool is_harmless(const char *symbol)
{
    size_t underscores = 0;
    for (; *symbol; symbol++)
        underscores += *symbol == '_';
    return underscores <= HARMLESS_REFERENCES;
}

/*
 * The demangler searches a pack's whole pattern before it writes any, so that is measured first.
 * An empty pack cannot be disguised, and its symbol is given up.
 */
char *mp_demangle(const char *symbol)
{
    if (is_harmless(symbol))
        return demangle_within_limit(symbol);
    char *disguised = strdup(symbol);
    if (!disguised)
        return NULL;
    bool has_packs = disguise_packs(disguised);
    char *name = demangle_within_limit(disguised);
    free(disguised);
    if (!name || !has_packs)
        return name;
    free(name);
    return demangle_within_limit(symbol);
}

#elif defined(_MSC_VER)

/* Its C++ library cannot read the names of Linux. */
char *mp_demangle(const char *symbol)
{
    (void)symbol;
    return NULL;
}

#else

char *__cxa_demangle(const char *symbol, char *buffer, size_t *length, int *status);

char *mp_demangle(const char *symbol)
{
    return __cxa_demangle(symbol, NULL, NULL, NULL);
}

#endif
