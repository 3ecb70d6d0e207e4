#include "base.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

pthread_mutex_t emulator_lock = PTHREAD_MUTEX_INITIALIZER;

pthread_mutex_t *scope_lock(void)
{
    pthread_mutex_lock(&emulator_lock);
    return &emulator_lock;
}

void scope_unlock(pthread_mutex_t **lock)
{
    pthread_mutex_unlock(*lock);
}

void give_up(const char *resource)
{
    fprintf(stderr, "millpond emulator: out of %s\n", resource);
    abort();
}

static void *checked(void *memory)
{
    if (!memory)
        give_up("host memory");
    return memory;
}

void *new_zeroed(size_t bytes)
{
    return checked(calloc(1, bytes));
}

void *new_copy(const void *source, size_t bytes)
{
    return bytes == 0 ? NULL : memcpy(checked(malloc(bytes)), source, bytes);
}

void *make_room(void *array, size_t *capacity, size_t count, size_t item_bytes)
{
    if (count <= *capacity)
        return array;
    *capacity = greater(count, 2 * *capacity);
    return checked(realloc(array, *capacity * item_bytes));
}

void list_append(struct list *list, struct link *link)
{
    *link = (struct link){.previous = list->last};
    *(list->last ? &list->last->next : &list->first) = link;
    list->last = link;
    list->count++;
}

void list_remove(struct list *list, struct link *link)
{
    *(link->previous ? &link->previous->next : &list->first) = link->next;
    *(link->next ? &link->next->previous : &list->last) = link->previous;
    list->count--;
}

struct link *list_take(struct list *list)
{
    struct link *link = list->first;
    if (!link)
        return NULL;
    list->first = link->next;
    *(link->next ? &link->next->previous : &list->last) = NULL;
    list->count--;
    return link;
}
