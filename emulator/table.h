/*
 * Handles. A handle is a number that names a slot of a table, and slots are never freed, so any
 * value can be looked up safely and without the lock. Everything else needs the lock.
 */
#ifndef MILLPOND_EMULATOR_TABLE_H
#define MILLPOND_EMULATOR_TABLE_H

#include "base.h"

enum handle_kind {
    HANDLE_CONTEXT = 1,
    HANDLE_STREAM,
    HANDLE_EVENT,
    HANDLE_GRAPH,
    HANDLE_EXECUTABLE,
    HANDLE_USER_OBJECT,
    HANDLE_PAGE
};

enum {
    TABLE_CHUNKS = 4096
};

/* The first member of everything that has a handle. */
struct object {
    /* 0 once destroyed. */
    _Atomic uint64_t handle;
    uint32_t index;
    uint16_t generation;
    struct object *next_free;
};

struct table {
    enum handle_kind kind;
    size_t object_bytes;
    /* Whether the next object gets the very handle that was last destroyed. */
    bool reuses_handles;
    uint32_t slots;
    struct object *first_free;
    _Atomic(char *) chunks[TABLE_CHUNKS];
};

/* Returns a zeroed object with a handle. */
void *table_create(struct table *table);
void table_destroy(struct table *table, struct object *object);

/* Returns NULL for a handle that was destroyed, or never was one. */
void *table_find(struct table *table, uint64_t handle);

/* The object in a slot below table->slots, or NULL if the slot is free. */
void *table_at(struct table *table, uint32_t index);

static inline void *object_handle(struct object *object)
{
    return as_pointer(PEEK(object->handle));
}

#endif
