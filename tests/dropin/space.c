/* How much the cache holds, and that it is never in anyone's way. */
#include "program.h"

#include "runs.h"

enum {
    SHARES = 20,
    SLOTS = 32,
    ROUNDS = 6000
};

#define GRANULE_BYTES (2 * MIB)

static size_t round_up(size_t bytes, size_t unit)
{
    return (bytes + unit - 1) / unit * unit;
}

void play_memory_info(void)
{
    static const size_t sizes[] = {8 * MIB, 3 * MIB, MIB + 1, 700 * KIB, 4000};
    size_t at_start = free_bytes();
    for (size_t i = 0; i < COUNT(sizes); i++) {
        printf("blocks of %zu bytes\n", sizes[i]);
        leave_cached(7, sizes[i]);
        leave_cached(5, sizes[i]);
        SHOW(at_start - free_bytes());
    }
    CUdeviceptr kept = allocate(8 * MIB);
    SHOW(at_start - free_bytes());
    OK(cuda.cuMemFree(kept));
    OK(cuda.cuMemFreeHost(allocate_pinned(8 * MIB)));
    SHOW(at_start - free_bytes());
}

static CUresult take_plain(size_t bytes)
{
    CUdeviceptr address = 0;
    CUresult result = cuda.cuMemAlloc(&address, bytes);
    return result == CUDA_SUCCESS ? cuda.cuMemFree(address) : result;
}

static CUresult take_pitched(size_t bytes)
{
    CUdeviceptr address = 0;
    size_t pitch = 0;
    CUresult result = cuda.cuMemAllocPitch(&address, &pitch, MIB, bytes / MIB, 4);
    return result == CUDA_SUCCESS ? cuda.cuMemFree(address) : result;
}

static CUresult take_page(size_t bytes)
{
    CUmemAllocationProp properties = {.type = CU_MEM_ALLOCATION_TYPE_PINNED};
    properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
    CUmemGenericAllocationHandle page = 0;
    CUresult result = cuda.cuMemCreate(&page, bytes, &properties, 0);
    return result == CUDA_SUCCESS ? cuda.cuMemRelease(page) : result;
}

static CUresult take_ordered(size_t bytes)
{
    CUdeviceptr address = 0;
    CUresult result = cuda.cuMemAllocAsync(&address, bytes, stream);
    if (result == CUDA_SUCCESS)
        OK(cuda.cuMemFreeAsync(address, stream));
    OK(cuda.cuStreamSynchronize(stream));
    return result;
}

static CUresult take_in_new_context(size_t bytes)
{
    CUcontext context = NULL;
    OK(cuda.cuCtxCreate(&context, 0, 0));
    CUresult result = take_plain(bytes);
    OK(cuda.cuCtxDestroy(context));
    return result;
}

/* Each taker needs more than the cache has left over. */
void play_running_out(void)
{
    static CUresult (*const takers[])(size_t) = {take_plain, take_pitched, take_page,
                                                 take_in_new_context, take_ordered};
    size_t share = round_up(free_bytes() / SHARES, GRANULE_BYTES);
    for (size_t taker = 0; taker < COUNT(takers); taker++) {
        SHOW(taker);
        leave_cached(SHARES - 2, share);
        leave_cached(1, share);
        CUresult result = (CUresult)SHOW(takers[taker](3 * share));
        EXPECT(result == CUDA_SUCCESS || result == CUDA_ERROR_NOT_SUPPORTED);
    }
    EXPECT(take_plain(2 * SHARES * share) == CUDA_ERROR_OUT_OF_MEMORY);
    OK(take_plain(share));
    OK(cuda.cuCtxSynchronize());
}

void play_limit(void)
{
    const size_t limit = LIMIT_MIB * MIB;
    uint64_t at_start = controls.used_bytes(0);
    for (int round = 0; round < 3; round++) {
        leave_cached(SLOTS, GRANULE_BYTES);
        EXPECT(controls.used_bytes(0) - at_start <= limit);
    }
    leave_cached(1, 4 * limit);
    EXPECT(controls.used_bytes(0) - at_start <= limit);

    /* On an old driver Millpond has pinned memory of its own, by which it knows the context. */
    uint64_t pinned_before = controls.live("pinned");
    void *pinned[SLOTS];
    for (int i = 0; i < SLOTS; i++)
        pinned[i] = allocate_pinned(GRANULE_BYTES);
    for (int i = 0; i < SLOTS; i++)
        OK(cuda.cuMemFreeHost(pinned[i]));
    EXPECT((controls.live("pinned") - pinned_before) * GRANULE_BYTES <= limit);
}

static size_t cost_of(size_t bytes)
{
    return round_up(bytes, bytes > MIB ? GRANULE_BYTES : 512);
}

static void expect_near_peak(uint64_t held, size_t peak)
{
    if (held > 2 * peak + 64 * MIB)
        EXPECT(SHOW(held / MIB) <= 2 * SHOW(peak / MIB));
}

/* Sizes are random, and drift upwards so that yesterday's blocks fit nothing. */
void play_changing_sizes(void)
{
    CUdeviceptr blocks[SLOTS] = {0};
    size_t costs[SLOTS] = {0};
    uint64_t seed = 2;
    uint64_t at_start = controls.used_bytes(0);
    size_t live = 0;
    size_t peak = 0;
    for (size_t round = 0; round < ROUNDS; round++) {
        size_t slot = random_below(&seed, SLOTS);
        size_t bytes = random_size(&seed, 25) + round * round;
        OK(cuda.cuMemFree(blocks[slot]));
        blocks[slot] = allocate(bytes);
        live = live - costs[slot] + cost_of(bytes);
        costs[slot] = cost_of(bytes);
        peak = live > peak ? live : peak;
        expect_near_peak(controls.used_bytes(0) - at_start, peak);
    }
    leave_cached(1, MIB);
    leave_cached(1, MIB);
}

/* The program makes no driver call while it waits. The watchdog ends a wait in vain. */
void play_unused_memory(void)
{
    uint64_t at_start = controls.used_bytes(0);
    leave_cached(SLOTS, 8 * MIB);
    uint64_t pinned_before = controls.live("pinned");
    OK(cuda.cuMemFreeHost(allocate_pinned(MIB)));
    leave_cached(SLOTS, 8 * MIB);
    EXPECT(controls.used_bytes(0) > at_start);
    while (controls.used_bytes(0) > at_start || controls.live("pinned") > pinned_before)
        pause_briefly();
    leave_cached(SLOTS, 8 * MIB);
}
