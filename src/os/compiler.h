/* What Millpond asks of the compiler beyond C11. */
#ifndef MILLPOND_OS_COMPILER_H
#define MILLPOND_OS_COMPILER_H

#include <stddef.h>
#include <stdint.h>

#if defined(_MSC_VER) && !defined(__clang__)
#include <intrin.h>

#define MP_LIKELY(condition) (!!(condition))
#define MP_UNLIKELY(condition) (!!(condition))
#define MP_CALLER() _ReturnAddress()
#define MP_TRAP() __debugbreak()
#define MP_COLD
#define MP_INLINE static __forceinline
#define MP_PRINTF(format_at, first_at)

#if defined(_M_ARM64)
#define MP_PREFETCH(address) __prefetch(address)
#define MP_RELAX() __yield()
#else
#define MP_PREFETCH(address) _mm_prefetch((const char *)(address), _MM_HINT_T0)
#define MP_RELAX() _mm_pause()
#endif

static inline unsigned mp_lowest_bit(uint64_t bits)
{
    unsigned long place = 0;
    _BitScanForward64(&place, bits);
    return (unsigned)place;
}

static inline unsigned mp_highest_bit(uint64_t bits)
{
    unsigned long place = 0;
    _BitScanReverse64(&place, bits);
    return (unsigned)place;
}
#else
#define MP_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define MP_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define MP_PREFETCH(address) __builtin_prefetch(address)
/* Where the running function returns to. */
#define MP_CALLER() __builtin_return_address(0)
#define MP_TRAP() __builtin_trap()
#define MP_COLD __attribute__((cold))
#define MP_INLINE static inline __attribute__((always_inline))

/* To MinGW's GCC, plain `printf` is Microsoft's old one, without %zu. */
#if defined(__MINGW32__) && !defined(__clang__)
#define MP_PRINTF(format_at, first_at) __attribute__((format(gnu_printf, format_at, first_at)))
#else
#define MP_PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#endif

/* Tells the processor that this thread is spinning. */
#if defined(__x86_64__) || defined(__i386__)
#define MP_RELAX() __builtin_ia32_pause()
#elif defined(__aarch64__)
/* On most cores `yield` takes no time. */
#define MP_RELAX() __asm__ volatile("isb")
#else
#define MP_RELAX() ((void)0)
#endif

/* For both, `bits` must not be 0. */
static inline unsigned mp_lowest_bit(uint64_t bits)
{
    return (unsigned)__builtin_ctzll(bits);
}

static inline unsigned mp_highest_bit(uint64_t bits)
{
    return 63U - (unsigned)__builtin_clzll(bits);
}
#endif

/* An invariant. A debug build checks it; the library as shipped never aborts. */
#if defined(NDEBUG) && !defined(__clang_analyzer__)
#define MP_ASSERT(condition) ((void)0)
#else
#define MP_ASSERT(condition) ((condition) ? (void)0 : MP_TRAP())
#endif

#define MP_CACHE_LINE 64

/* The struct of which `pointer` is the given member. */
#define MP_CONTAINER(pointer, type, member)                                                        \
    ((type *)(void *)((char *)(pointer)-offsetof(type, member)))

#endif
