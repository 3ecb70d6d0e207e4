/* A table from numbers to numbers, in which every key that has not been set has the value 0. */
#ifndef MILLPOND_TRACE_MAP_H
#define MILLPOND_TRACE_MAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Zeroed, it is empty. */
struct mp_map {
    struct mp_map_slot *slots;
    size_t slot_count;
    /* Of keys whose value is not 0. */
    size_t count;
    uint64_t seed;
};

uint64_t mp_map_get(const struct mp_map *map, uint64_t key);

/* False if host memory runs out, which only a key whose value was 0 can cause. */
bool mp_map_set(struct mp_map *map, uint64_t key, uint64_t value);

void mp_map_remove(struct mp_map *map, uint64_t key);

/* Starts to fetch the key's slot into the processor's cache. */
void mp_map_expect(const struct mp_map *map, uint64_t key);

void mp_map_release(struct mp_map *map);

#endif
