/* Memory calls during a capture. Whether one ends the capture is for the driver to say. */
#include "program.h"

/* Allocated before the capture begins. */
static CUdeviceptr block;
static void *pinned;

static void free_block(void)
{
    SHOW(cuda.cuMemFree(block));
}

static void free_pinned_block(void)
{
    SHOW(cuda.cuMemFreeHost(pinned));
}

static void allocate_block(void)
{
    CUdeviceptr address = 0;
    SHOW(cuda.cuMemAlloc(&address, MIB));
}

static void allocate_pinned_block(void)
{
    void *pointer = NULL;
    SHOW(cuda.cuMemHostAlloc(&pointer, KIB, 0));
}

static void ask_for_free_bytes(void)
{
    size_t available = 0;
    size_t total = 0;
    SHOW(cuda.cuMemGetInfo(&available, &total));
}

struct action {
    void (*run)(void);
};

static void *act_here(void *action)
{
    OK(cuda.cuCtxSetCurrent(primary));
    ((struct action *)action)->run();
    return NULL;
}

static void *act_on_thread(void *action)
{
    join_thread(start_thread(act_here, action));
    return NULL;
}

static void capture(CUstreamCaptureMode mode, void *(*act)(void *), struct action *action)
{
    leave_cached(3, MIB);
    CUdeviceptr target = allocate(MIB);
    block = allocate(MIB);
    pinned = allocate_pinned(KIB);
    OK(cuda.cuMemFreeHost(allocate_pinned(KIB)));

    CUgraph graph = NULL;
    OK(cuda.cuStreamBeginCapture(stream, mode));
    OK(cuda.cuMemsetD8Async(target, 1, MIB, stream));
    act(action);
    if (SHOW(cuda.cuStreamEndCapture(stream, &graph)) == CUDA_SUCCESS)
        OK(cuda.cuGraphDestroy(graph));
    OK(cuda.cuMemFree(target));
}

void play_captures(void)
{
    static struct action actions[] = {
        {free_block},         {free_pinned_block}, {allocate_block}, {allocate_pinned_block},
        {ask_for_free_bytes},
    };
    for (unsigned mode = 0; mode <= CU_STREAM_CAPTURE_MODE_RELAXED; mode++) {
        for (size_t i = 0; i < COUNT(actions); i++) {
            printf("mode %u, on the capturing thread\n", mode);
            capture((CUstreamCaptureMode)mode, act_here, &actions[i]);
            printf("mode %u, on another thread\n", mode);
            capture((CUstreamCaptureMode)mode, act_on_thread, &actions[i]);
        }
    }
}
