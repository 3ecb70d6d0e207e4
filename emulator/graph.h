/* Graphs, which only a capture can make. */
#ifndef MILLPOND_EMULATOR_GRAPH_H
#define MILLPOND_EMULATOR_GRAPH_H

#include "holdings.h"
#include "table.h"
#include "work.h"

struct node {
    struct work work;
    struct context *context;
    uint32_t branch;
    /* The nodes that it follows. Lanes are branches, and tick n is a branch's nth node. */
    struct clock after;
};

/* Nodes, each after all that it follows. */
struct plan {
    struct node *nodes;
    size_t node_count;
    size_t node_capacity;
    uint32_t branch_count;
};

struct graph {
    struct object object;
    struct plan plan;
    struct holdings *holdings;
    /* The capture owns it until it ends. */
    bool is_being_captured;
};

/* Copies the node. */
void plan_add(struct plan *plan, const struct node *node);
void plan_clear(struct plan *plan);

struct graph *graph_create(void);
CUresult graph_find(CUgraph handle, struct graph **graph);
void graph_destroy(struct graph *graph);

#endif
