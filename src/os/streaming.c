/*
 * Non-temporal stores. memcpy uses them only for a single very large call, never for the pieces
 * that threads share, and without them one core of a Xeon writes 9 GB/s where it could write 15.
 */
#include "os/compiler.h"
#include "os/memory.h"

#include <string.h>

#if defined(__SSE2__) || defined(_M_X64)
#include <immintrin.h>

#define LINE_WORDS (MP_CACHE_LINE / sizeof(__m128i))

/* The processor's own prefetch stops at the end of each page. This gains a quarter. */
#define PREFETCH_DISTANCE 4096

static void prefetch_ahead_of(const char *from)
{
    _mm_prefetch((const char *)((uintptr_t)from + PREFETCH_DISTANCE), _MM_HINT_T1);
}

static void stream_in_quarters(char *to, const char *from, size_t lines)
{
    for (size_t i = 0; i < lines; i++, to += MP_CACHE_LINE, from += MP_CACHE_LINE) {
        __m128i line[LINE_WORDS];
        prefetch_ahead_of(from);
        memcpy(line, from, sizeof line);
        _mm_stream_si128((__m128i *)(void *)to, line[0]);
        _mm_stream_si128((__m128i *)(void *)to + 1, line[1]);
        _mm_stream_si128((__m128i *)(void *)to + 2, line[2]);
        _mm_stream_si128((__m128i *)(void *)to + 3, line[3]);
    }
}

/* GCC for Windows cannot align such registers on the stack. */
#if defined(__x86_64__) && !defined(_WIN32)
/* Wide registers take a while to power up, which a short row would not repay. */
#define FEWEST_WHOLE_LINES 64

/* One store for each line is a fifth faster on a Xeon. */
__attribute__((target("avx512f"))) static void stream_whole(char *to, const char *from,
                                                            size_t lines)
{
    for (size_t i = 0; i < lines; i++, to += MP_CACHE_LINE, from += MP_CACHE_LINE) {
        prefetch_ahead_of(from);
        _mm512_stream_si512((void *)to, _mm512_loadu_si512(from));
    }
}

static void stream_lines(char *to, const char *from, size_t lines)
{
    if (lines >= FEWEST_WHOLE_LINES && __builtin_cpu_supports("avx512f"))
        stream_whole(to, from, lines);
    else
        stream_in_quarters(to, from, lines);
}
#else
#define stream_lines stream_in_quarters
#endif

void mp_os_stream(void *target, const void *source, size_t bytes)
{
    size_t head = mp_min(bytes, mp_round_up((uintptr_t)target, MP_CACHE_LINE) - (uintptr_t)target);
    size_t lines = (bytes - head) / MP_CACHE_LINE;
    size_t tail = head + lines * MP_CACHE_LINE;
    memcpy(target, source, head);
    stream_lines((char *)target + head, (const char *)source + head, lines);
    memcpy((char *)target + tail, (const char *)source + tail, bytes - tail);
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
