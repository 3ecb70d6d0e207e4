/* Arrays: growing them by doubling, and sorting those of numbers. */
#ifndef MILLPOND_TRACE_ARRAY_H
#define MILLPOND_TRACE_ARRAY_H

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* Returns `items` with room for `count` of them, or NULL, which leaves the array as it was. */
static inline void *mp_array_grow(void *items, size_t *capacity, size_t count, size_t item_bytes)
{
    if (count <= *capacity)
        return items;
    if (count > SIZE_MAX / 2 / item_bytes)
        return NULL;
    void *grown = realloc(items, 2 * count * item_bytes);
    if (grown)
        *capacity = 2 * count;
    return grown;
}

/* An array that owns its items. All zero is empty. */
#define MP_ARRAY(type)                                                                             \
    struct {                                                                                       \
        type *items; /* NOLINT(bugprone-macro-parentheses) */                                      \
        size_t count;                                                                              \
        size_t capacity;                                                                           \
    }

/* `items` is the address of an array's pointer. */
static inline bool mp_array_make_room(void *items, size_t *capacity, size_t count,
                                      size_t item_bytes)
{
    if (count <= *capacity)
        return true;
    void *grown = NULL;
    memcpy(&grown, items, sizeof grown);
    grown = mp_array_grow(grown, capacity, count, item_bytes);
    if (grown)
        memcpy(items, &grown, sizeof grown);
    return grown != NULL;
}

/* Each is false if host memory has run out, which leaves the MP_ARRAY as it was. */
#define MP_ARRAY_RESERVE(array, wanted)                                                            \
    mp_array_make_room(&(array).items, &(array).capacity, wanted, sizeof *(array).items)
#define MP_ARRAY_APPEND(array, item)                                                               \
    (MP_ARRAY_RESERVE(array, (array).count + 1) && ((array).items[(array).count++] = (item), true))

/* Lowest first. `numbers` may be NULL if there are none. */
void mp_sort_numbers(uint64_t *numbers, size_t count);

#endif
