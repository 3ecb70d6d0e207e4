/* Rare meetings of a full device, a busy one, a capture, a release and the exit. */
#include "program.h"

#include <stdlib.h>

/* Only makes a fault likelier to show. */
enum {
    HEAD_START_PAUSES = 50
};

struct task {
    /* Its argument is an address or a size. */
    CUresult (*call)(CUdeviceptr);
    CUdeviceptr argument;
    CUresult result;
    atomic_bool has_returned;
    pthread_t thread;
};

static void *run_task(void *argument)
{
    struct task *task = argument;
    OK(cuda.cuCtxSetCurrent(primary));
    task->result = task->call(task->argument);
    atomic_store(&task->has_returned, true);
    return NULL;
}

/* Returns once the task has reached a driver call that waits, or has ended. */
static void start_task(struct task *task)
{
    uint64_t before = waiting_calls();
    task->thread = start_thread(run_task, task);
    while (waiting_calls() == before && !atomic_load(&task->has_returned))
        pause_briefly();
}

static CUresult finish_task(struct task *task)
{
    join_thread(task->thread);
    return task->result;
}

static CUresult take(CUdeviceptr bytes)
{
    CUdeviceptr address = 0;
    return cuda.cuMemAlloc(&address, bytes);
}

/* The second thread finds the cache empty while the first still waits to give its block back. */
void play_two_run_out(void)
{
    size_t eighth = free_bytes() / 8;
    leave_cached(1, 7 * eighth);
    _Atomic uint32_t *gate = close_gate(stream);
    struct task first = {.call = take, .argument = 3 * eighth};
    struct task second = {.call = take, .argument = 3 * eighth};
    start_task(&first);
    second.thread = start_thread(run_task, &second);
    for (int i = 0; i < HEAD_START_PAUSES; i++)
        pause_briefly();
    atomic_store(gate, 1);
    OK(finish_task(&first));
    OK(finish_task(&second));
}

static void take_half(void)
{
    OK(take(free_bytes() / 2));
    puts("allocated at exit");
}

/* Registered before the first allocation, the handler runs after the drop-in's own. */
void play_running_out_at_exit(void)
{
    EXPECT(atexit(take_half) == 0);
    leave_cached(1, free_bytes() / 4 * 3);
}

/* An allocation that waited for the other device would never return. */
void play_running_out_beside_busy(void)
{
    enter_device(1);
    leave_cached(1, MIB);
    _Atomic uint32_t *gate = close_gate(new_stream());
    OK(cuda.cuCtxSetCurrent(primary));
    EXPECT(take(2 * free_bytes()) == CUDA_ERROR_OUT_OF_MEMORY);
    atomic_store(gate, 1);
}

/* Starts a free on device 0 while its peer is busy. Returns the peer's gate. */
static _Atomic uint32_t *free_behind_peer(struct task *task)
{
    enter_device(1);
    OK(cuda.cuCtxEnablePeerAccess(primary, 0));
    _Atomic uint32_t *gate = close_gate(new_stream());
    OK(cuda.cuCtxSetCurrent(primary));
    task->call = cuda.cuMemFree;
    task->argument = allocate(MIB);
    start_task(task);
    return gate;
}

/*
 * The free was called before the capture began, so both succeed. This needs the cache: the driver's
 * own free is counted before it looks for a capture, so the capture could still come first.
 */
void play_capture_during_free(void)
{
    struct task task = {0};
    _Atomic uint32_t *gate = free_behind_peer(&task);
    OK(cuda.cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    atomic_store(gate, 1);
    OK(finish_task(&task));
    CUgraph graph = NULL;
    OK(cuda.cuStreamEndCapture(stream, &graph));
    OK(cuda.cuGraphDestroy(graph));
}

/* A release that waited for the free would never return. Device 2 is retained twice. */
void play_release_during_free(void)
{
    enter_device(2);
    enter_device(2);
    struct task task = {0};
    _Atomic uint32_t *gate = free_behind_peer(&task);
    OK(cuda.cuDevicePrimaryCtxRelease(2));
    atomic_store(gate, 1);
    OK(finish_task(&task));
}
