/* A table from the names that a trace gives its blocks or streams to numbers of our own. */
#ifndef MILLPOND_TRACE_NAMES_H
#define MILLPOND_TRACE_NAMES_H

#include <stddef.h>
#include <stdint.h>

/* A name is its text and its number together. Most are a number with empty text. */
struct mp_name {
    const char *text;
    uint64_t number;
};

/* Zeroed, it is empty. It owns copies of the names' text, and no name is ever removed. */
struct mp_names {
    struct mp_name_slot *slots;
    size_t slot_count;
    size_t count;
    uint64_t seed;
};

/*
 * The value kept under a name, which is 0 if the name is new. Valid until the next call.
 * NULL if host memory runs out.
 */
uint32_t *mp_names_at(struct mp_names *names, struct mp_name name);

void mp_names_release(struct mp_names *names);

#endif
