/*
 * Non-temporal stores. memcpy uses them only for a single very large call, never for the pieces
 * that threads share, and without them one core of a Xeon writes 9 GB/s where it could write 15.
 */
#include "os/compiler.h"
#include "os/memory.h"

#include <string.h>

#if defined(__SSE2__) || defined(_M_X64)
#include <emmintrin.h>

#define LINE_WORDS (MP_CACHE_LINE / sizeof(__m128i))

/* The processor's own prefetch stops at the end of each page. This gains a quarter. */
#define PREFETCH_DISTANCE 4096

void mp_os_stream(void *target, const void *source, size_t bytes)
{
    size_t head = mp_min(bytes, mp_round_up((uintptr_t)target, MP_CACHE_LINE) - (uintptr_t)target);
    size_t lines = (bytes - head) / MP_CACHE_LINE;
    memcpy(target, source, head);
    char *to = (char *)target + head;
    const char *from = (const char *)source + head;
    for (size_t i = 0; i < lines; i++, to += MP_CACHE_LINE, from += MP_CACHE_LINE) {
        __m128i line[LINE_WORDS];
        _mm_prefetch((const char *)((uintptr_t)from + PREFETCH_DISTANCE), _MM_HINT_T1);
        memcpy(line, from, sizeof line);
        _mm_stream_si128((__m128i *)(void *)to, line[0]);
        _mm_stream_si128((__m128i *)(void *)to + 1, line[1]);
        _mm_stream_si128((__m128i *)(void *)to + 2, line[2]);
        _mm_stream_si128((__m128i *)(void *)to + 3, line[3]);
    }
    memcpy(to, from, (bytes - head) % MP_CACHE_LINE);
}

void mp_os_stream_end(void)
{
    _mm_sfence();
}
#else
void mp_os_stream(void *target, const void *source, size_t bytes)
{
    memcpy(target, source, bytes);
}

void mp_os_stream_end(void)
{
}
#endif
