/* Open addressing with linear probing, at most half full. A slot whose value is 0 is unused. */
#include "trace/map.h"

#include "os/compiler.h"
#include "trace/hash.h"

#include <stdlib.h>

#define FIRST_SLOT_COUNT 16

struct mp_map_slot {
    uint64_t key;
    uint64_t value;
};

static size_t home_of(const struct mp_map *map, uint64_t key)
{
    uint64_t bits = (key ^ map->seed) * MP_SCRAMBLE;
    bits = (bits ^ bits >> 32) * MP_SCRAMBLE;
    return (bits ^ bits >> 32) & (map->slot_count - 1);
}

/* The key's slot, or the unused one in which it belongs. */
static struct mp_map_slot *find(const struct mp_map *map, uint64_t key)
{
    size_t at = home_of(map, key);
    while (map->slots[at].value != 0 && map->slots[at].key != key)
        at = (at + 1) & (map->slot_count - 1);
    return &map->slots[at];
}

static bool grow(struct mp_map *map)
{
    struct mp_map grown = *map;
    grown.slot_count = map->slot_count ? 2 * map->slot_count : FIRST_SLOT_COUNT;
    grown.slots = calloc(grown.slot_count, sizeof *grown.slots);
    if (!grown.slots)
        return false;
    if (grown.seed == 0)
        grown.seed = mp_hash_seed(grown.slots);
    for (size_t i = 0; i < map->slot_count; i++) {
        if (map->slots[i].value != 0)
            *find(&grown, map->slots[i].key) = map->slots[i];
    }
    free(map->slots);
    *map = grown;
    return true;
}

uint64_t mp_map_get(const struct mp_map *map, uint64_t key)
{
    return map->count > 0 ? find(map, key)->value : 0;
}

bool mp_map_set(struct mp_map *map, uint64_t key, uint64_t value)
{
    if (value == 0) {
        mp_map_remove(map, key);
        return true;
    }
    if (map->count >= map->slot_count / 2 && mp_map_get(map, key) == 0 && !grow(map))
        return false;
    struct mp_map_slot *slot = find(map, key);
    map->count += slot->value == 0;
    *slot = (struct mp_map_slot){key, value};
    return true;
}

void mp_map_remove(struct mp_map *map, uint64_t key)
{
    if (map->count == 0)
        return;
    size_t hole = (size_t)(find(map, key) - map->slots);
    if (map->slots[hole].value == 0)
        return;
    /* Later slots move back into the hole if it lies between them and their homes. */
    size_t mask = map->slot_count - 1;
    for (size_t at = (hole + 1) & mask; map->slots[at].value != 0; at = (at + 1) & mask) {
        if (((at - home_of(map, map->slots[at].key)) & mask) >= ((at - hole) & mask)) {
            map->slots[hole] = map->slots[at];
            hole = at;
        }
    }
    map->slots[hole].value = 0;
    map->count--;
}

void mp_map_expect(const struct mp_map *map, uint64_t key)
{
    if (map->count > 0)
        MP_PREFETCH(&map->slots[home_of(map, key)]);
}

void mp_map_release(struct mp_map *map)
{
    free(map->slots);
    *map = (struct mp_map){0};
}
