/*
 * Names for a recording's stacks and kernels, from its modules' files if they are still the same.
 */
#ifndef MILLPOND_REPORT_SYMBOLS_H
#define MILLPOND_REPORT_SYMBOLS_H

#include "report/recording.h"

/* Its texts are never NULL, are the program's own bytes, and last as long as the symbols. */
struct mp_place {
    /* Demangled and without parameters; or "MODULE+0xADDRESS"; or "unknown" without a stack. */
    const char *function;
    /* "" and 0 without debugging information. */
    const char *file;
    unsigned line;
    /* The name of the file, such as "libtorch_cuda.so". */
    const char *module;
};

struct mp_origin {
    /*
     * The innermost frame of the program's own: not Millpond's, CUDA's, the C++ library's or that
     * of a header such as Thrust's. Where it has none, the most telling frame of a framework.
     */
    struct mp_place place;
    /* Who made the call: the innermost module that is not the driver, the runtime or Millpond. */
    const char *library;
    /* The framework that it came through and that caches memory, such as "PyTorch"; or "". */
    const char *framework;
};

/* OpenCV has a cache only if asked. */
static inline bool mp_origin_is_in_cache(const struct mp_origin *origin)
{
    return *origin->framework && strcmp(origin->framework, "OpenCV") != 0;
}

struct mp_symbols;

/* NULL if memory has run out. The recording must outlive it. */
struct mp_symbols *mp_symbols_open(const struct mp_recording *recording);
void mp_symbols_close(struct mp_symbols *symbols);

/* Each resolves at the first use and remembers. None fails: a name may only be poorer. */

/* Takes stack 0 too. */
const struct mp_origin *mp_origin_of(struct mp_symbols *symbols, uint32_t stack);

/* Innermost first, with inlined functions. Returns how many places it wrote. */
size_t mp_places_of(struct mp_symbols *symbols, uint32_t stack, struct mp_place *places,
                    size_t capacity);

/* A text as a kernel's name: demangled, without parameters, long template arguments as "<...>". */
const char *mp_kernel_name(struct mp_symbols *symbols, uint32_t text);

/* The first module whose file was needed and is gone or has changed, or NULL. */
const char *mp_symbols_missing(const struct mp_symbols *symbols);

#endif
