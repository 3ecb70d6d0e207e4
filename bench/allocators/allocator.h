/*
 * One allocator under test. Each is a module of its own, loaded at run time, so that all pay for
 * the same indirect call, and one that is missing or cannot load does not stop the others.
 */
#ifndef MILLPOND_BENCH_ALLOCATOR_H
#define MILLPOND_BENCH_ALLOCATOR_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct CUstream_st;

struct allocator_counters {
    uint64_t held_bytes;
    uint64_t requested_bytes;
    uint64_t fences;
    uint64_t page_moves;
    uint64_t driver_calls;
};

/*
 * Every call finds device 0's primary context current. It returns NULL, or the cause of its
 * failure, which stays valid until the thread's next call.
 */
struct allocator {
    const char *(*open)(void);
    const char *(*allocate)(void **block, size_t bytes, struct CUstream_st *stream);
    const char *(*release)(void *block, size_t bytes, struct CUstream_st *stream);
    /* Returns all memory to the driver. No block is live and the streams are idle. */
    const char *(*close)(void);
    /* NULL if the allocator has none to give. */
    const char *(*read_counters)(struct allocator_counters *counters);
    /* Frees on another stream than the block's own. NULL if `release` is safe for that. */
    const char *(*release_away)(void *block, struct CUstream_st *home, struct CUstream_st *stream);
};

/* The one symbol that a module exports. */
__attribute__((visibility("default"))) extern const struct allocator bench_allocator;

#ifdef __cplusplus
}
#endif

#endif
