#include "heap/tree.h"

#include <stddef.h>

/* A parent outranks its children. Scrambling the address stands in for a random rank. */
static uint64_t rank(const struct mp_node *node)
{
    uint64_t bits = node->address * 0x9E3779B97F4A7C15U;
    return (bits ^ bits >> 32) * 0xD6E8FEB86659FD93U;
}

static struct mp_node **child_towards(struct mp_node *node, uint64_t address)
{
    return address < node->address ? &node->lower : &node->higher;
}

void mp_tree_insert(struct mp_node **root, struct mp_node *node)
{
    struct mp_node **place = root;
    while (*place && rank(*place) > rank(node))
        place = child_towards(*place, node->address);

    /* What hung here is dealt out to the two sides of the new node. */
    struct mp_node *rest = *place;
    struct mp_node **lower = &node->lower;
    struct mp_node **higher = &node->higher;
    *place = node;
    while (rest) {
        if (rest->address < node->address) {
            *lower = rest;
            lower = &rest->higher;
            rest = rest->higher;
        } else {
            *higher = rest;
            higher = &rest->lower;
            rest = rest->lower;
        }
    }
    *lower = NULL;
    *higher = NULL;
}

void mp_tree_remove(struct mp_node **root, struct mp_node *node)
{
    struct mp_node **place = root;
    while (*place != node)
        place = child_towards(*place, node->address);

    struct mp_node *lower = node->lower;
    struct mp_node *higher = node->higher;
    while (lower && higher) {
        if (rank(lower) > rank(higher)) {
            *place = lower;
            place = &lower->higher;
            lower = lower->higher;
        } else {
            *place = higher;
            place = &higher->lower;
            higher = higher->lower;
        }
    }
    *place = lower ? lower : higher;
}

struct mp_node *mp_tree_floor(struct mp_node *root, uint64_t address)
{
    struct mp_node *found = NULL;
    for (struct mp_node *node = root; node; node = *child_towards(node, address)) {
        if (node->address <= address)
            found = node;
    }
    return found;
}

struct mp_node *mp_tree_ceiling(struct mp_node *root, uint64_t address)
{
    struct mp_node *found = NULL;
    struct mp_node *node = root;
    while (node) {
        if (node->address >= address) {
            found = node;
            node = node->lower;
        } else {
            node = node->higher;
        }
    }
    return found;
}
