/* What a free waits for, and what it does not. */
#include "program.h"

enum {
    THREADS = 4,
    CHURN_SLOTS = 8,
    CHURN_ROUNDS = 1000,
    PROBES = 64
};

static void free_behind_slow_work(CUresult (*release)(CUdeviceptr), CUdeviceptr unrelated)
{
    CUdeviceptr source = allocate(KIB);
    unsigned char *result = allocate_pinned(KIB);
    *result = 0;
    OK(cuda.cuMemsetD8Async(source, 24, KIB, stream));
    queue_slow_work(stream);
    OK(cuda.cuMemcpyDtoHAsync(result, source, KIB, stream));
    OK(release(unrelated));
    EXPECT(SHOW(*result) == 24);
}

void play_free_waits(void)
{
    for (int round = 0; round < 2; round++) {
        free_behind_slow_work(cuda.cuMemFree, allocate(MIB));
        free_behind_slow_work(free_pinned, (uintptr_t)allocate_pinned(MIB));
    }
}

/* If the peer's fill is not covered, the next owner's is a race. */
void play_peer_work(void)
{
    leave_cached(1, MIB);
    CUdeviceptr block = allocate(MIB);
    CUcontext peer = enter_device(1);
    OK(cuda.cuCtxEnablePeerAccess(primary, 0));
    CUstream peer_stream = new_stream();
    for (int round = 0; round < 4; round++) {
        OK(cuda.cuCtxSetCurrent(peer));
        queue_slow_work(peer_stream);
        OK(cuda.cuMemsetD8Async(block, 1, MIB, peer_stream));
        OK(cuda.cuCtxSetCurrent(primary));
        OK(cuda.cuMemFree(block));
        block = allocate(MIB);
        OK(cuda.cuMemsetD8Async(block, 2, MIB, stream));
        OK(cuda.cuStreamSynchronize(peer_stream));
        EXPECT(read_byte(block, stream) == 2);
    }
}

struct blocked_free {
    CUdeviceptr block;
    atomic_bool has_returned;
};

static void *free_blocked(void *argument)
{
    struct blocked_free *blocked = argument;
    OK(cuda.cuCtxSetCurrent(primary));
    OK(cuda.cuMemFree(blocked->block));
    atomic_store(&blocked->has_returned, true);
    return NULL;
}

static void work_beside_blocked_free(void (*work)(void))
{
    struct blocked_free blocked = {.block = allocate(MIB)};
    _Atomic uint32_t *gate = close_gate(stream);
    uint64_t before = waiting_calls();
    pthread_t thread = start_thread(free_blocked, &blocked);
    while (waiting_calls() == before)
        pause_briefly();

    /* The blocked device can still allocate, too. */
    allocate(MIB);
    enter_device(1);
    for (int round = 0; round < PROBES; round++)
        work();
    EXPECT(!atomic_load(&blocked.has_returned));
    atomic_store(gate, 1);
    join_thread(thread);
}

static void use_device_memory(void)
{
    leave_cached(4, MIB);
    EXPECT(free_bytes() > 0);
}

static void use_pinned_memory(void)
{
    OK(cuda.cuMemFreeHost(allocate_pinned(KIB)));
}

void play_blocked_device(void)
{
    work_beside_blocked_free(use_device_memory);
}

void play_blocked_pinned(void)
{
    work_beside_blocked_free(use_pinned_memory);
}

/* Keeps what it allocates, so that a cache must come to the block in the end. */
static bool is_reissued(CUdeviceptr block)
{
    for (int i = 0; i < PROBES; i++) {
        if (allocate(MIB) == block)
            return true;
    }
    return false;
}

/* A free that waited would never return. */
void play_gated_free(void)
{
    CUdeviceptr block = allocate(MIB);
    void *pinned = allocate_pinned(MIB);
    /* A real driver may wait for the device when it loads the kernel of the first fill. */
    OK(cuda.cuMemsetD8Async(block, 1, MIB, stream));
    _Atomic uint32_t *gate = close_gate(stream);
    OK(cuda.cuMemsetD8Async(block, 2, MIB, stream));
    OK(cuda.cuMemcpyDtoHAsync(pinned, block, MIB, stream));
    OK(cuda.cuMemFree(block));
    OK(cuda.cuMemFreeHost(pinned));
    EXPECT(!is_reissued(block));
    EXPECT(allocate_pinned(MIB) != pinned);
    EXPECT(cuda.cuStreamQuery(stream) == CUDA_ERROR_NOT_READY);
    atomic_store(gate, 1);
    OK(cuda.cuCtxSynchronize());
    EXPECT(is_reissued(block));
}

/* Every block is freed with a fill still queued, and may go to another thread's stream next. */
static void *churn(void *argument)
{
    uint64_t *seed = argument;
    unsigned char pattern = (unsigned char)*seed;
    OK(cuda.cuCtxSetCurrent(primary));
    CUstream own = new_stream();
    CUdeviceptr blocks[CHURN_SLOTS] = {0};
    for (int round = 0; round < CHURN_ROUNDS; round++) {
        CUdeviceptr *block = &blocks[random_below(seed, CHURN_SLOTS)];
        if (*block) {
            EXPECT(read_byte(*block, own) == pattern);
            OK(cuda.cuMemsetD8Async(*block, 0, KIB, own));
            OK(cuda.cuMemFree(*block));
        }
        size_t bytes = KIB << 4 * random_below(seed, 4);
        *block = allocate(bytes);
        OK(cuda.cuMemsetD8Async(*block, pattern, bytes, own));
    }
    OK(cuda.cuStreamDestroy(own));
    for (int i = 0; i < CHURN_SLOTS; i++)
        OK(cuda.cuMemFree(blocks[i]));
    return NULL;
}

void play_churn(void)
{
    pthread_t threads[THREADS];
    uint64_t seeds[THREADS];
    for (size_t i = 0; i < THREADS; i++) {
        seeds[i] = i + 1;
        threads[i] = start_thread(churn, &seeds[i]);
    }
    for (size_t i = 0; i < THREADS; i++)
        join_thread(threads[i]);
}
