/* Open addressing with linear probing, at most half full. */
#include "trace/names.h"

#include "trace/hash.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define FIRST_SLOT_COUNT 64

struct mp_name_slot {
    /* NULL for empty text, which spares most names an allocation. */
    char *text;
    uint64_t number;
    uint32_t value;
    bool is_used;
};

static uint64_t mix(uint64_t bits)
{
    bits *= MP_SCRAMBLE;
    return bits ^ bits >> 32;
}

static struct mp_name slot_name(const struct mp_name_slot *slot)
{
    return (struct mp_name){slot->text ? slot->text : "", slot->number};
}

/* The name's slot, or the unused one in which it belongs. */
static struct mp_name_slot *find(const struct mp_names *names, struct mp_name name)
{
    uint64_t hash = mix(mix(name.number ^ names->seed));
    for (const char *at = name.text; *at; at++)
        hash = mix(hash + (unsigned char)*at);
    for (;; hash++) {
        struct mp_name_slot *slot = &names->slots[hash & (names->slot_count - 1)];
        if (!slot->is_used ||
            (slot->number == name.number && strcmp(slot_name(slot).text, name.text) == 0))
            return slot;
    }
}

static bool grow(struct mp_names *names)
{
    struct mp_names grown = *names;
    grown.slot_count = names->slot_count ? 2 * names->slot_count : FIRST_SLOT_COUNT;
    grown.slots = calloc(grown.slot_count, sizeof *grown.slots);
    if (!grown.slots)
        return false;
    if (grown.seed == 0)
        grown.seed = mp_hash_seed(grown.slots);
    for (size_t i = 0; i < names->slot_count; i++) {
        if (names->slots[i].is_used)
            *find(&grown, slot_name(&names->slots[i])) = names->slots[i];
    }
    free(names->slots);
    *names = grown;
    return true;
}

uint32_t *mp_names_at(struct mp_names *names, struct mp_name name)
{
    if (names->count >= names->slot_count / 2 && !grow(names))
        return NULL;
    struct mp_name_slot *slot = find(names, name);
    if (slot->is_used)
        return &slot->value;
    if (*name.text) {
        slot->text = strdup(name.text);
        if (!slot->text)
            return NULL;
    }
    slot->number = name.number;
    slot->is_used = true;
    names->count++;
    return &slot->value;
}

void mp_names_release(struct mp_names *names)
{
    for (size_t i = 0; i < names->slot_count; i++)
        free(names->slots[i].text);
    free(names->slots);
    *names = (struct mp_names){0};
}
