/*
 * A symbol refers back to its own parts, so 300 bytes of it can stand for a name of terabytes.
 * GCC's demangler has a form that hands over the name in pieces and allocates nothing, so it can be
 * abandoned halfway. Only the static library has that form. The C++ library's header is not C.
 */
#include "report/symbols_demangle.h"

#include <setjmp.h>
#include <string.h>

#if defined(MP_DEMANGLES_IN_PIECES)

#define LONGEST_NAME 32768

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

char *mp_demangle(const char *symbol)
{
    struct name name = {.length = 0};
    if (setjmp(name.too_long) != 0)
        return NULL;
    return __gcclibcxx_demangle_callback(symbol, take_piece, &name) == 0 ? strdup(name.text) : NULL;
}

#else

char *__cxa_demangle(const char *symbol, char *buffer, size_t *length, int *status);

char *mp_demangle(const char *symbol)
{
    return __cxa_demangle(symbol, NULL, NULL, NULL);
}

#endif
