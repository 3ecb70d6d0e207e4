/*
 * A long seeded sequence of good and bad memory calls in two contexts. The driver and a cache
 * reissue an address at different times, so a freed one is used only before the next allocation.
 */
#include "queries.h"

#include <stdlib.h>
#include <string.h>

enum {
    SLOTS = 48,
    CONTEXTS = 2,
    STREAMS = 2,
    EMULATOR_STEPS = 8000,
    /* A real pinned allocation takes milliseconds. */
    GPU_STEPS = 2000,
    /* Portable, mapped and write-combined, in every combination. */
    HOST_FLAG_SETS = 8,
    UNTOUCHED = 0x55
};

struct block {
    /* 0 in an empty slot. */
    CUdeviceptr address;
    size_t bytes;
    bool is_pinned;
    unsigned char pattern;
    /* 0 unless it has been asked for. */
    unsigned long long id;
    bool is_freed;
    CUcontext context;
    CUstream stream;
};

static uint64_t seed = 1;
static CUcontext contexts[CONTEXTS];
static CUstream streams[CONTEXTS][STREAMS];
static struct block blocks[SLOTS];
static unsigned long long seen_ids[EMULATOR_STEPS];
static size_t seen_count;

static size_t pick(size_t limit)
{
    return random_below(&seed, limit);
}

/* Mostly sizes that recur, exactly or nearly, so that a cache has something to serve. */
static size_t pick_size(void)
{
    static const size_t usual[] = {8, 512, 4000, 150 * KIB, MIB, MIB + 8, 2 * MIB, 5 * MIB};
    size_t bytes = usual[pick(COUNT(usual))];
    size_t choice = pick(8);
    if (choice == 0)
        return random_size(&seed, 22);
    return choice < 3 ? bytes - pick(8) : bytes;
}

static void allocate_device(struct block *block)
{
    block->bytes = pick_size();
    printf("device, %zu bytes\n", block->bytes);
    OK(cuda.cuMemAlloc(&block->address, block->bytes));
    if (block->bytes >= 2 * MIB)
        SHOW(block->address % (2 * MIB) == 0);
}

static void allocate_pitched(struct block *block)
{
    static const size_t widths[] = {10, 416, 512, 513, 1921, 7684};
    static const size_t heights[] = {1, 3, 300};
    size_t width = widths[pick(COUNT(widths))];
    size_t rows = heights[pick(COUNT(heights))];
    unsigned element = 4U << pick(3);
    size_t pitch = 0;
    printf("pitched, %zu rows of %zu, elements of %u\n", rows, width, element);
    OK(cuda.cuMemAllocPitch(&block->address, &pitch, width, rows, element));
    SHOW(pitch);
    block->bytes = pitch * (rows - 1) + width;
}

static void allocate_host(struct block *block)
{
    static const size_t sizes[] = {1, 4000, 4096, 150 * KIB - 1, 150 * KIB};
    void *pointer = NULL;
    block->bytes = sizes[pick(COUNT(sizes))];
    unsigned flags = (unsigned)pick(HOST_FLAG_SETS + 1);
    printf("pinned, %zu bytes, flags %u\n", block->bytes, flags);
    if (flags == HOST_FLAG_SETS)
        OK(cuda.cuMemAllocHost(&pointer, block->bytes));
    else
        OK(cuda.cuMemHostAlloc(&pointer, block->bytes, flags));
    block->address = (uintptr_t)pointer;
    block->is_pinned = true;
}

static void fill(const struct block *block)
{
    if (block->is_pinned)
        memset((void *)(uintptr_t)block->address, block->pattern, block->bytes);
    else
        OK(cuda.cuMemsetD8Async(block->address, block->pattern, block->bytes, block->stream));
}

static void check(const struct block *block)
{
    size_t offsets[] = {0, pick(block->bytes), block->bytes - 1};
    for (size_t i = 0; i < COUNT(offsets); i++) {
        CUdeviceptr address = block->address + offsets[i];
        unsigned char byte = block->is_pinned ? *(unsigned char *)(uintptr_t)address
                                              : read_byte(address, block->stream);
        EXPECT(byte == block->pattern);
    }
}

static void note_id(struct block *block)
{
    OK(cuda.cuPointerGetAttribute(&block->id, CU_POINTER_ATTRIBUTE_BUFFER_ID, block->address));
    for (size_t i = 0; i < seen_count; i++)
        EXPECT(seen_ids[i] != block->id);
    seen_ids[seen_count++] = block->id;
}

static void create(struct block *block)
{
    static void (*const kinds[])(struct block *) = {allocate_device, allocate_device,
                                                    allocate_pitched, allocate_host};
    size_t owner = pick(4) == 0;
    *block = (struct block){.context = contexts[owner]};
    block->stream = streams[owner][pick(STREAMS)];
    block->pattern = (unsigned char)pick(256);
    OK(cuda.cuCtxSetCurrent(block->context));
    kinds[pick(COUNT(kinds))](block);
    SHOW(block->address % 512);
    if (pick(6) == 0)
        note_id(block);
    fill(block);
}

static void query(const struct block *block, size_t offset)
{
    struct origin origin = {.base = block->address, .context = block->context, .id = block->id};
    origin.asks_id = block->id != 0 || block->is_freed;
    printf("query at offset %zu of %zu\n", offset, block->bytes);
    show_queries(&origin, block->address + offset);
}

static CUresult free_somehow(const struct block *block)
{
    CUresult (*release)(CUdeviceptr) = block->is_pinned ? free_pinned : cuda.cuMemFree;
    CUresult (*wrong_kind)(CUdeviceptr) = block->is_pinned ? cuda.cuMemFree : free_pinned;
    CUcontext other = contexts[block->context == contexts[0]];
    switch (pick(16)) {
    case 0:
        return (CUresult)SHOW(wrong_kind(block->address));
    case 1:
        return (CUresult)SHOW(free_on_thread(release, block->address, block->context));
    case 2:
        return (CUresult)SHOW(free_on_thread(release, block->address, other));
    case 3:
        return (CUresult)SHOW(free_on_thread(release, block->address, NULL));
    case 4:
        if (block->bytes > 1)
            return (CUresult)SHOW(release(block->address + 1 + pick(block->bytes - 1)));
        break;
    default:
        break;
    }
    return (CUresult)SHOW(release(block->address));
}

static void misuse_freed(const struct block *block)
{
    size_t choice = pick(8);
    if (choice == 0)
        query(block, 0);
    else if (choice == 1)
        query(block, block->bytes / 2);
    else if (choice == 2)
        SHOW(cuda.cuMemFree(block->address));
    else if (choice == 3)
        SHOW(free_pinned(block->address));
    else if (choice == 4 && !block->is_pinned)
        SHOW(cuda.cuMemFreeAsync(block->address, block->stream));
}

/* The last fill is still queued at the free, so a next owner races with it unless it is covered. */
static void destroy(struct block *block)
{
    check(block);
    fill(block);
    printf("free %zu bytes, %s\n", block->bytes, block->is_pinned ? "pinned" : "device");
    if (!block->is_pinned && pick(16) == 0) {
        if (SHOW(cuda.cuMemFreeAsync(block->address, block->stream)) == CUDA_SUCCESS)
            block->address = 0;
        OK(cuda.cuStreamSynchronize(block->stream));
    } else if (free_somehow(block) == CUDA_SUCCESS) {
        block->is_freed = true;
        misuse_freed(block);
        block->address = 0;
    }
}

static void show_output(CUdeviceptr output)
{
    SHOW(output == UNTOUCHED);
    SHOW(output == 0);
}

static void ask_for_impossible_sizes(void)
{
    static const size_t sizes[] = {0, SIZE_MAX, SIZE_MAX - 510, (size_t)1 << 63, (size_t)1 << 50};
    size_t bytes = sizes[pick(COUNT(sizes))];
    CUdeviceptr address = UNTOUCHED;
    void *pointer = (void *)UNTOUCHED;
    size_t pitch = UNTOUCHED;
    printf("ask for %zu bytes\n", bytes);
    SHOW(cuda.cuMemAlloc(&address, bytes));
    show_output(address);
    SHOW(cuda.cuMemHostAlloc(&pointer, bytes, 0));
    show_output((uintptr_t)pointer);
    SHOW(cuda.cuMemAllocPitch(&address, &pitch, bytes, 3, 4));
    SHOW(cuda.cuMemAllocPitch(&address, &pitch, 512, bytes, 4));
}

/* The sizes are usual ones, which a cache could serve if it did not check the rest. */
static void pass_bad_arguments(void)
{
    static const unsigned elements[] = {0, 1, 2, 3, 12, 32};
    CUdeviceptr address = 0;
    void *pointer = NULL;
    size_t pitch = 0;
    SHOW(cuda.cuMemAlloc(NULL, 512));
    SHOW(cuda.cuMemHostAlloc(NULL, 4096, 0));
    SHOW(cuda.cuMemAllocHost(NULL, 4096));
    SHOW(cuda.cuMemHostAlloc(&pointer, 4096, 0x100));
    SHOW(cuda.cuMemAllocPitch(NULL, &pitch, 512, 1, 4));
    SHOW(cuda.cuMemAllocPitch(&address, NULL, 512, 1, 4));
    SHOW(cuda.cuMemAllocPitch(&address, &pitch, 512, 1, elements[pick(COUNT(elements))]));
    SHOW(cuda.cuMemFree(0));
    SHOW(cuda.cuMemFreeHost(NULL));
    SHOW(cuda.cuMemFree((uintptr_t)&pitch));
    SHOW(cuda.cuMemFreeHost(&pitch));
    OK(cuda.cuCtxSetCurrent(NULL));
    SHOW(cuda.cuMemAlloc(&address, 512));
    SHOW(cuda.cuMemAllocPitch(&address, &pitch, 512, 1, 4));
    SHOW(cuda.cuMemHostAlloc(&pointer, 4096, 0));
}

static void take_step(void)
{
    struct block *block = &blocks[pick(SLOTS)];
    size_t choice = pick(400);
    OK(cuda.cuCtxSetCurrent(block->address ? block->context : primary));
    if (choice < 2)
        ask_for_impossible_sizes();
    else if (choice < 10)
        pass_bad_arguments();
    else if (!block->address)
        create(block);
    else if (choice < 60)
        query(block, 0);
    else if (choice < 110)
        query(block, choice % 2 ? pick(block->bytes) : block->bytes - 1);
    else
        destroy(block);
}

void play_sequence(void)
{
    contexts[0] = primary;
    OK(cuda.cuCtxCreate(&contexts[1], 0, 0));
    for (size_t owner = 0; owner < CONTEXTS; owner++) {
        OK(cuda.cuCtxSetCurrent(contexts[owner]));
        for (size_t i = 0; i < STREAMS; i++)
            streams[owner][i] = new_stream();
    }
    int steps = controls.violations ? EMULATOR_STEPS : GPU_STEPS;
    for (int step = 0; step < steps; step++) {
        printf("step %d\n", step);
        take_step();
    }
}
