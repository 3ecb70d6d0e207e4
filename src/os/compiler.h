/* What Millpond asks of the compiler beyond C11. */
#ifndef MILLPOND_OS_COMPILER_H
#define MILLPOND_OS_COMPILER_H

#include <stddef.h>
#include <stdint.h>

#define MP_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define MP_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define MP_PREFETCH(address) __builtin_prefetch(address)
/* Where the running function returns to. */
#define MP_CALLER() __builtin_return_address(0)
#define MP_COLD __attribute__((cold))
#define MP_INLINE static inline __attribute__((always_inline))
#define MP_PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

/* An invariant. A debug build checks it; the library as shipped never aborts. */
#if defined(NDEBUG) && !defined(__clang_analyzer__)
#define MP_ASSERT(condition) ((void)0)
#else
#define MP_ASSERT(condition) ((condition) ? (void)0 : __builtin_trap())
#endif

#define MP_CACHE_LINE 64

/* The struct of which `pointer` is the given member. */
#define MP_CONTAINER(pointer, type, member)                                                        \
    ((type *)(void *)((char *)(pointer)-offsetof(type, member)))

/* `bits` must not be 0. */
static inline unsigned mp_lowest_bit(uint64_t bits)
{
    return (unsigned)__builtin_ctzll(bits);
}

/* `bits` must not be 0. */
static inline unsigned mp_highest_bit(uint64_t bits)
{
    return 63U - (unsigned)__builtin_clzll(bits);
}

#endif
