/* The checked blocks, by address and by context. One lock guards them all. */
#ifndef MILLPOND_CHECK_BOOKS_H
#define MILLPOND_CHECK_BOOKS_H

#include "check/check.h"
#include "heap/tree.h"

#define MP_TRAIL_CALLS 8

/* Return addresses, from the program's own call outwards. The rest are NULL. */
struct mp_trail {
    const void *calls[MP_TRAIL_CALLS];
};

struct mp_checked {
    struct mp_node node;
    /* In one of its ward's lists, or in none while a thread has it to itself. */
    struct mp_link link;
    struct mp_ward *ward;
    struct mp_extent extent;
    unsigned owners;
    unsigned frees_begun;
    /* Behind our painting, and the work of the owners that have freed it. NULL if all is done. */
    struct mp_event *event;

    /* Its guards are painted, and no damage to them has been reported. */
    bool has_guards;
    /* Its body is painted, since its free. */
    bool has_poison;
    bool is_described;
    /* The least that is known of any owner's work. */
    enum mp_work work;

    struct mp_trail allocated_at;
    struct mp_trail freed_at;
    struct mp_stream_key home;
    bool free_named_a_stream;
    bool has_left_home;
};

/* What the allocator counts as requested and as live, but the program does not have. */
struct mp_overhead {
    uint64_t guard_bytes;
    uint64_t freed_bytes;
    uint64_t freed_blocks;
};

/* The blocks of one context. A ward is never freed. */
struct mp_ward {
    struct mp_ward *older;
    struct mp_context *context;
    /* Our own. It never waits for the program's work. */
    CUstream stream;
    struct mp_link live;
    /* The quarantine, oldest first: before and after a first look at the guards. */
    struct mp_link unseen;
    struct mp_link seen;
    /* The releases under way of blocks that have left it, oldest first. */
    struct mp_link releases;
    /* Of device memory, and of host memory. */
    struct mp_overhead overhead[2];
};

void mp_books_lock(void);
void mp_books_unlock(void);

/* True in a signal handler that has interrupted this thread's own work on them. */
bool mp_books_are_locked_by_caller(void);

static inline struct mp_checked *mp_checked_of(struct mp_link *link)
{
    return MP_CONTAINER(link, struct mp_checked, link);
}

/* The newest ward. The rest follow by `older`. It needs no lock. */
struct mp_ward *mp_wards(void);

/* Finds or makes the ward of the current context. */
CUresult mp_ward_of(struct mp_context *context, struct mp_ward **ward);

/* Drops the blocks of dead contexts, whose addresses may be issued again. */
void mp_books_bury(void);

/* The block whose extent holds `address`, or NULL. */
struct mp_checked *mp_books_at(uint64_t address);

void mp_books_add(struct mp_checked *block);

/* The last owner has gone. The block leaves its list. */
void mp_books_note_freed(struct mp_checked *block);

/* Deletes a block that has been noted as freed, and is in no list. */
void mp_books_delete(struct mp_checked *block);

#endif
