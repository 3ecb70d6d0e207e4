/* Nodes ordered by address: a treap, O(log n) in expectation. A NULL root is an empty tree. */
#ifndef MILLPOND_HEAP_TREE_H
#define MILLPOND_HEAP_TREE_H

#include <stdint.h>

struct mp_node {
    uint64_t address;
    struct mp_node *lower;
    struct mp_node *higher;
};

/* No other node may have this one's address. */
void mp_tree_insert(struct mp_node **root, struct mp_node *node);
void mp_tree_remove(struct mp_node **root, struct mp_node *node);

/* The last node at or below `address`, and the first at or above it. NULL if there is none. */
struct mp_node *mp_tree_floor(struct mp_node *root, uint64_t address);
struct mp_node *mp_tree_ceiling(struct mp_node *root, uint64_t address);

#endif
