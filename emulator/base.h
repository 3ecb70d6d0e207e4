/* What every part of the emulator stands on: its one lock, its host memory, and intrusive lists. */
#ifndef MILLPOND_EMULATOR_BASE_H
#define MILLPOND_EMULATOR_BASE_H

#include "abi.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MIB ((uint64_t)1 << 20)
#define GIB ((uint64_t)1 << 30)

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* The struct of which `pointer` is the given member. */
#define CONTAINER(pointer, type, member)                                                           \
    ((type *)(void *)((char *)(pointer)-offsetof(type, member)))

/* Returns from the calling function if `expression` fails. */
#define TRY(expression)                                                                            \
    do {                                                                                           \
        CUresult tried = (expression);                                                             \
        if (tried != CUDA_SUCCESS)                                                                 \
            return tried;                                                                          \
    } while (0)

/*
 * What is read without the lock is read relaxed. Any stronger order would show ThreadSanitizer an
 * edge between two callers, and hide the races that they have with each other.
 */
#define PEEK(variable) atomic_load_explicit(&(variable), memory_order_relaxed)
#define POKE(variable, value) atomic_store_explicit(&(variable), (value), memory_order_relaxed)
#define BUMP(variable, step) atomic_fetch_add_explicit(&(variable), (step), memory_order_relaxed)

/* Guards all state that its header does not call atomic or immutable. */
extern pthread_mutex_t emulator_lock;

pthread_mutex_t *scope_lock(void);
void scope_unlock(pthread_mutex_t **lock);

/* Holds the lock until the enclosing block ends. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define HOLD_LOCK()                                                                                \
    __attribute__((cleanup(scope_unlock), unused)) pthread_mutex_t *held_lock = scope_lock()
/* NOLINTEND(bugprone-macro-parentheses) */

/* An emulator that is short of host resources would give wrong verdicts, so it aborts. */
_Noreturn void give_up(const char *resource);

void *new_zeroed(size_t bytes);
void *new_copy(const void *source, size_t bytes);

/* Returns `array`, moved if need be, with room for `count` items. */
void *make_room(void *array, size_t *capacity, size_t count, size_t item_bytes);

static inline uint64_t lesser(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t greater(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static inline uint64_t round_up(uint64_t bytes, uint64_t unit)
{
    return (bytes + unit - 1) / unit * unit;
}

static inline void *as_pointer(uint64_t number)
{
    return (void *)(uintptr_t)number;
}

struct link {
    struct link *previous;
    struct link *next;
};

/* All zeros is an empty list. */
struct list {
    struct link *first;
    struct link *last;
    size_t count;
};

void list_append(struct list *list, struct link *link);
void list_remove(struct list *list, struct link *link);

/* Removes and returns the first link, or NULL. */
struct link *list_take(struct list *list);

#endif
