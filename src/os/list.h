/* A circular, doubly linked list whose links live in its items. A link also serves as the head. */
#ifndef MILLPOND_OS_LIST_H
#define MILLPOND_OS_LIST_H

#include <stdbool.h>

struct mp_link {
    struct mp_link *next;
    struct mp_link *previous;
};

/* The body may remove `link`, but no other. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define MP_LIST_EACH(link, list)                                                                   \
    for (struct mp_link *link = (list)->next, *link##_next = link->next; link != (list);           \
         link = link##_next, link##_next = link->next)
/* NOLINTEND(bugprone-macro-parentheses) */

static inline void mp_list_init(struct mp_link *list)
{
    list->next = list;
    list->previous = list;
}

static inline bool mp_list_is_empty(const struct mp_link *list)
{
    return list->next == list;
}

static inline void mp_list_append(struct mp_link *list, struct mp_link *link)
{
    link->next = list;
    link->previous = list->previous;
    list->previous->next = link;
    list->previous = link;
}

static inline void mp_list_remove(struct mp_link *link)
{
    link->previous->next = link->next;
    link->next->previous = link->previous;
}

/* Moves every item of `from` to the end of `list`. */
static inline void mp_list_splice(struct mp_link *list, struct mp_link *from)
{
    if (mp_list_is_empty(from))
        return;
    from->next->previous = list->previous;
    list->previous->next = from->next;
    from->previous->next = list;
    list->previous = from->previous;
    mp_list_init(from);
}

#endif
