/* Arrays that grow by doubling. */
#ifndef MILLPOND_TRACE_ARRAY_H
#define MILLPOND_TRACE_ARRAY_H

#include <stdint.h>
#include <stdlib.h>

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

#endif
