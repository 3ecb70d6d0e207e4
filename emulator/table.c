#include "table.h"

#include <string.h>

/* A handle looks like an aligned pointer: kind, generation, index, and four zero bits. */
enum {
    INDEX_SHIFT = 4,
    GENERATION_SHIFT = 28,
    KIND_SHIFT = 44,
    SLOT_LIMIT = 1 << (GENERATION_SHIFT - INDEX_SHIFT),
    CHUNK_SLOTS = SLOT_LIMIT / TABLE_CHUNKS
};

static struct object *slot(struct table *table, uint32_t index)
{
    char *chunk = PEEK(table->chunks[index / CHUNK_SLOTS]);
    return chunk ? (void *)(chunk + index % CHUNK_SLOTS * table->object_bytes) : NULL;
}

static struct object *add_slot(struct table *table)
{
    if (table->slots == SLOT_LIMIT)
        give_up("handles");
    uint32_t index = table->slots++;
    if (index % CHUNK_SLOTS == 0) {
        char *chunk = new_zeroed(CHUNK_SLOTS * table->object_bytes);
        POKE(table->chunks[index / CHUNK_SLOTS], chunk);
    }
    struct object *object = slot(table, index);
    object->index = index;
    return object;
}

void *table_create(struct table *table)
{
    struct object *object = table->first_free ? table->first_free : add_slot(table);
    table->first_free = object->next_free;
    memset(object + 1, 0, table->object_bytes - sizeof *object);
    uint64_t handle = (uint64_t)table->kind << KIND_SHIFT;
    handle |= (uint64_t)object->generation << GENERATION_SHIFT;
    handle |= (uint64_t)object->index << INDEX_SHIFT;
    POKE(object->handle, handle);
    return object;
}

void table_destroy(struct table *table, struct object *object)
{
    POKE(object->handle, 0);
    if (!table->reuses_handles)
        object->generation++;
    object->next_free = table->first_free;
    table->first_free = object;
}

void *table_find(struct table *table, uint64_t handle)
{
    struct object *object = slot(table, (uint32_t)((handle >> INDEX_SHIFT) % SLOT_LIMIT));
    return object && handle != 0 && PEEK(object->handle) == handle ? object : NULL;
}

void *table_at(struct table *table, uint32_t index)
{
    struct object *object = slot(table, index);
    return PEEK(object->handle) != 0 ? object : NULL;
}
