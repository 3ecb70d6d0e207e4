/*
 * Executable graphs. Each branch runs on a lane of its own, so parallel branches are unordered.
 * A launch follows its stream and the executable's previous launch, and the stream follows it.
 */
#include "calls.h"
#include "capture.h"
#include "graph.h"
#include "queue.h"
#include "report.h"

#include <stdlib.h>

struct branch {
    struct lane *lane;
    /* The lane's last tick before the launch in hand. */
    uint64_t base;
};

struct executable {
    struct object object;
    struct plan plan;
    struct holdings *holdings;
    struct branch *branches;
    struct clock last_launch;
};

static struct table executable_table = {.kind = HANDLE_EXECUTABLE,
                                        .object_bytes = sizeof(struct executable)};

static CUresult find(CUgraphExec handle, struct executable **executable)
{
    *executable = table_find(&executable_table, (uintptr_t)handle);
    if (*executable)
        return CUDA_SUCCESS;
    report_bad_handle("executable graph", (uintptr_t)handle);
    return CUDA_ERROR_INVALID_VALUE;
}

static CUresult instantiate(CUgraphExec *handle, CUgraph graph_handle)
{
    struct graph *graph = NULL;
    TRY(graph_find(graph_handle, &graph));
    if (!handle)
        return CUDA_ERROR_INVALID_VALUE;
    struct executable *executable = table_create(&executable_table);
    for (size_t i = 0; i < graph->plan.node_count; i++)
        plan_add(&executable->plan, &graph->plan.nodes[i]);
    executable->plan.branch_count = graph->plan.branch_count;
    executable->holdings = holdings_copy(graph->holdings);
    executable->branches = new_zeroed(graph->plan.branch_count * sizeof(struct branch));
    for (uint32_t i = 0; i < graph->plan.branch_count; i++)
        executable->branches[i].lane = lane_open(0);
    *handle = object_handle(&executable->object);
    return CUDA_SUCCESS;
}

CUresult cuGraphInstantiate(CUgraphExec *handle, CUgraph graph, CUgraphNode *bad_node, char *log,
                            size_t log_bytes)
{
    ENTER(cuGraphInstantiate);
    if (bad_node)
        *bad_node = NULL;
    if (log && log_bytes > 0)
        *log = '\0';
    return instantiate(handle, graph);
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *handle, CUgraph graph, unsigned long long flags)
{
    ENTER(cuGraphInstantiateWithFlags);
    (void)flags;
    return instantiate(handle, graph);
}

CUresult cuGraphExecDestroy(CUgraphExec handle)
{
    ENTER(cuGraphExecDestroy);
    struct executable *executable = NULL;
    TRY(find(handle, &executable));
    for (uint32_t i = 0; i < executable->plan.branch_count; i++)
        lane_close(executable->branches[i].lane);
    free(executable->branches);
    plan_clear(&executable->plan);
    holdings_destroy(executable->holdings);
    clock_clear(&executable->last_launch);
    table_destroy(&executable_table, &executable->object);
    return CUDA_SUCCESS;
}

static void launch_node(const struct branch *branches, const struct node *node,
                        const struct clock *start)
{
    struct clock after = clock_copy(start);
    for (size_t i = 0; i < node->after.count; i++) {
        struct moment earlier = node->after.moments[i];
        const struct branch *branch = &branches[earlier.lane];
        clock_raise(&after, (struct moment){branch->lane->number, branch->base + earlier.tick});
    }
    queue_submit(branches[node->branch].lane, &after, &node->work);
    clock_clear(&after);
}

static void launch(struct executable *executable, struct stream *stream)
{
    const struct plan *plan = &executable->plan;
    struct branch *branches = executable->branches;
    order_after(&stream->clock, &executable->last_launch);
    for (uint32_t i = 0; i < plan->branch_count; i++) {
        branches[i].base = branches[i].lane->queued;
        branches[i].lane->stream_id = stream->id;
    }
    for (size_t i = 0; i < plan->node_count; i++)
        launch_node(branches, &plan->nodes[i], &stream->clock);
    for (uint32_t i = 0; i < plan->branch_count; i++) {
        const struct lane *lane = branches[i].lane;
        clock_raise(&stream->clock, (struct moment){lane->number, lane->queued});
    }

    struct work ending = {.kind = WORK_BOOKKEEPING, .function = holdings_destroy};
    ending.argument = holdings_copy_for_launch(executable->holdings, &stream->clock);
    queue_submit(stream->lane, &stream->clock, &ending);
    order_after(&executable->last_launch, &stream->clock);
}

CUresult cuGraphLaunch(CUgraphExec handle, CUstream stream_handle)
{
    ENTER(cuGraphLaunch);
    struct executable *executable = NULL;
    struct stream *stream = NULL;
    TRY(find(handle, &executable));
    TRY(stream_use(stream_handle, &stream));
    TRY(capture_forbid_stream_call(stream));
    for (size_t i = 0; i < executable->plan.node_count; i++) {
        const struct node *node = &executable->plan.nodes[i];
        if (work_check(&node->work, node->context) != CUDA_SUCCESS)
            return CUDA_ERROR_ILLEGAL_ADDRESS;
    }
    launch(executable, stream);
    return CUDA_SUCCESS;
}
