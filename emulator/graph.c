#include "graph.h"

#include "calls.h"
#include "report.h"

#include <stdlib.h>

static struct table graph_table = {.kind = HANDLE_GRAPH, .object_bytes = sizeof(struct graph)};

void plan_add(struct plan *plan, const struct node *node)
{
    plan->nodes = make_room(plan->nodes, &plan->node_capacity, plan->node_count + 1, sizeof *node);
    struct node *added = &plan->nodes[plan->node_count++];
    *added = *node;
    added->after = clock_copy(&node->after);
}

void plan_clear(struct plan *plan)
{
    for (size_t i = 0; i < plan->node_count; i++)
        clock_clear(&plan->nodes[i].after);
    free(plan->nodes);
    *plan = (struct plan){0};
}

struct graph *graph_create(void)
{
    struct graph *graph = table_create(&graph_table);
    graph->holdings = holdings_create();
    return graph;
}

CUresult graph_find(CUgraph handle, struct graph **graph)
{
    *graph = table_find(&graph_table, (uintptr_t)handle);
    if (*graph)
        return CUDA_SUCCESS;
    report_bad_handle("graph", (uintptr_t)handle);
    return CUDA_ERROR_INVALID_VALUE;
}

void graph_destroy(struct graph *graph)
{
    plan_clear(&graph->plan);
    holdings_destroy(graph->holdings);
    table_destroy(&graph_table, &graph->object);
}

CUresult cuGraphDestroy(CUgraph handle)
{
    ENTER(cuGraphDestroy);
    struct graph *graph = NULL;
    TRY(graph_find(handle, &graph));
    if (graph->is_being_captured)
        return CUDA_ERROR_ILLEGAL_STATE;
    graph_destroy(graph);
    return CUDA_SUCCESS;
}

/* No call takes a node, so their handles need only differ. */
CUresult cuGraphGetNodes(CUgraph handle, CUgraphNode *nodes, size_t *count)
{
    ENTER(cuGraphGetNodes);
    struct graph *graph = NULL;
    TRY(graph_find(handle, &graph));
    if (!count)
        return CUDA_ERROR_INVALID_VALUE;
    size_t present = graph->plan.node_count;
    for (size_t i = 0; nodes && i < *count; i++)
        nodes[i] = i < present ? as_pointer(i + 1) : NULL;
    *count = nodes ? lesser(*count, present) : present;
    return CUDA_SUCCESS;
}

CUresult cuGraphRetainUserObject(CUgraph handle, CUuserObject user_object, unsigned count,
                                 unsigned flags)
{
    ENTER(cuGraphRetainUserObject);
    struct graph *graph = NULL;
    TRY(graph_find(handle, &graph));
    return holdings_add(graph->holdings, user_object, count, flags);
}

CUresult cuGraphReleaseUserObject(CUgraph handle, CUuserObject user_object, unsigned count)
{
    ENTER(cuGraphReleaseUserObject);
    struct graph *graph = NULL;
    TRY(graph_find(handle, &graph));
    return holdings_remove(graph->holdings, user_object, count);
}
